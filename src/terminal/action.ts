import type { ActionView, ReviewedFile } from '../contracts/actions.ts';
import { counted, groupBy } from '../contracts/collections.ts';
import { describeFixes, outcomesOfFixes } from '../reports/outcomes.ts';
import { printable, printableLines } from '../reports/text.ts';
import { actionHistory, actionStatusOf } from '../reports/wording.ts';
import { outcomeLines } from './outcomes.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { labelled, sheet } from './sheet.ts';

const FOLDED_SHOWN = 12;

/** What could make a person say no comes first. `diffs` says whose diffs are unfolded: by default those that need reading. */
export function renderAction(
  view: ActionView,
  style: TerminalStyle,
  diffs: 'none' | 'notable' | 'all' = 'notable',
): string {
  const screen = new Screen(style);
  const { bold, dim, yellow } = screen.paint;
  const isOpen = ({ byRule, risks }: ReviewedFile) =>
    diffs === 'all' || (diffs === 'notable' && (!byRule || risks.length > 0));
  const { fixes } = view;
  const folded = view.files.filter((file) => !isOpen(file));
  return sheet([
    [
      ...screen.wrap('', bold(printable(view.title))),
      ...screen.wrap('', dim(`${view.id} of ${view.run} · ${view.kind} · ${actionStatusOf(view)}`)),
    ],
    fixes ? [describeFixes(fixes), ...outcomesOfFixes(fixes).flatMap((each) => outcomeLines(screen, each))] : [],
    view.warnings.flatMap((warning) => screen.prose(yellow('! '), warning)),
    labelled(screen, [...view.facts, ['Digest', view.digest]]),
    actionHistory(view).flatMap((line) => screen.prose('', line)),
    view.text ? [screen.heading('Text'), ...screen.prose('  ', view.text)] : [],
    ...view.files.filter(isOpen).map((file) => diffBlock(screen, file)),
    diffs === 'notable' && folded.length > 0 ? foldedBlock(screen, folded, view) : [],
  ]);
}

export function diffBlock(screen: Screen, file: ReviewedFile): string[] {
  const { green, red, cyan, yellow, dim } = screen.paint;
  const paints: Record<string, (text: string) => string> = { '+': green, '-': red, '@': cyan };
  return [
    screen.heading(printable(file.path)),
    dim(printable(describeFile(file))),
    ...file.risks.flatMap((risk) => screen.prose(yellow('! '), risk)),
    ...(file.hunks ? printableLines(file.hunks.trimEnd()) : []).map((line) => (paints[line.charAt(0)] ?? String)(line)),
  ];
}

/** Rules make the same few changes over and over, so files with the same changed lines share a line. */
function foldedBlock(screen: Screen, files: ReviewedFile[], { run, id }: ActionView): string[] {
  const changedLines = ({ hunks }: ReviewedFile) =>
    hunks
      .split('\n')
      .filter((line) => /^[+-]/.test(line))
      .join('\n');
  const groups = [...groupBy(files, changedLines).values()].sort((a, b) => b.length - a.length);
  const lines = groups.slice(0, FOLDED_SHOWN).flatMap(([first, ...alike]) => {
    if (!first) return [];
    const others = alike.length > 0 ? `, and ${counted(alike.length, 'file')} with the same change` : '';
    const facts = `+${first.added} -${first.removed}${first.learned ? ', learned' : ''}${others}`;
    return screen.wrap('  ', `${printable(first.path)} ${screen.paint.dim(facts)}`);
  });
  const more = groups.length > FOLDED_SHOWN ? [`  … and ${groups.slice(FOLDED_SHOWN).flat().length} more.`] : [];
  const hint = screen.wrap('  ', screen.paint.dim(`Unfold them with: muster show ${run} ${id} --all`));
  return [screen.heading(`${counted(files.length, 'file')} changed without a model`), ...lines, ...more, ...hint];
}

function describeFile({ status, from, added, removed, byRule, learned }: ReviewedFile): string {
  const by = learned ? 'by learned rewrites' : `${byRule ? 'without' : 'by'} a model`;
  return `${from ? `renamed from ${from}` : status}, +${added} -${removed}, ${by}`;
}
