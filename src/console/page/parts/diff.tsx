import { useState } from 'preact/hooks';
import type { ReviewedFile } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import { Badge, Notes, Path } from './basics.tsx';
import { Code, type Line } from './code.tsx';

const LINES_AT_A_TIME = 500;

interface Props {
  file: ReviewedFile;
  /** What rules made, and nothing flags, then starts folded. */
  folds: boolean;
  /** Present where the file can be left out of the change. */
  choice?: { isKept: boolean; toggle(): void };
}

export function Diff({ file, folds, choice }: Props) {
  const { path, from, status, added, removed, risks, byRule, learned } = file;
  const [isOpen, setOpen] = useState(!folds || !byRule || risks.length > 0);
  const [shown, setShown] = useState(LINES_AT_A_TIME);
  const lines = isOpen ? linesOf(file.hunks) : [];
  return (
    <details
      class={choice?.isKept === false ? 'diff left-out' : 'diff'}
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        {choice && (
          <input type="checkbox" aria-label={`Keep ${path}`} checked={choice.isKept} onInput={choice.toggle} />
        )}
        <Path path={from ? `${from} → ${path}` : path} />
        {status !== 'modified' && <Badge word={status} />}
        {risks.length > 0 && <Badge word="risky" tone="caution" />}
        <span class="quiet">{learned ? 'by learned rewrites' : byRule ? 'without a model' : 'by a model'}</span>
        <span class="tinted is-good">+{added}</span>
        <span class="tinted is-bad">−{removed}</span>
      </summary>
      <Notes tone="caution" lines={risks} />
      {lines.length > 0 && <Code lines={lines.slice(0, shown)} path={path} />}
      {lines.length > shown && (
        <button type="button" onClick={() => setShown(shown + LINES_AT_A_TIME)}>
          Show more ({counted(lines.length - shown, 'line')} left)
        </button>
      )}
    </details>
  );
}

function linesOf(hunks: string): Line[] {
  let [before, after] = [0, 0];
  return (hunks ? hunks.replace(/\n$/, '').split('\n') : []).map((line): Line => {
    const text = line.slice(1);
    if (line.startsWith('+')) return { text, numbers: [undefined, after++], mark: 'added' };
    if (line.startsWith('-')) return { text, numbers: [before++, undefined], mark: 'removed' };
    if (line.startsWith(' ')) return { text, numbers: [before++, after++] };
    const starts = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (starts) [before, after] = [Number(starts[1]), Number(starts[2])];
    return { text: line, numbers: [undefined, undefined], mark: 'hunk' };
  });
}
