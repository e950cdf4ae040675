import { useMemo } from 'preact/hooks';
import type { CodeExcerpt } from '../../../contracts/browsing.ts';
import type { Evidence } from '../../../contracts/findings.ts';
import { excerptLines } from '../../../reports/excerpt.ts';
import { placeOf } from '../../../reports/wording.ts';
import { Path, WebLink } from './basics.tsx';
import { highlight } from './highlight.ts';

export interface Line {
  text: string;
  /** One for each column of the margin. */
  numbers: (number | undefined)[];
  mark?: 'cited' | 'added' | 'removed' | 'hunk';
}

export function Code({ lines, path }: { lines: Line[]; path: string }) {
  const texts = lines.map(({ text, mark }) => (mark === 'hunk' ? '' : text));
  const tokens = useMemo(() => highlight(texts, path), [texts.join('\n'), path]);
  return (
    <div class="code">
      {lines.map(({ text, numbers, mark }, index) => (
        <div class={mark}>
          {numbers.map((number) => (
            <i>{number}</i>
          ))}
          <code>
            {mark === 'hunk' ? text : tokens[index]?.map(({ text, kind }) => <span data-token={kind}>{text}</span>)}
          </code>
        </div>
      ))}
    </div>
  );
}

/** A quote with no lines around it. */
export function bare(evidence: Evidence): CodeExcerpt {
  return { evidence, firstLine: evidence.startLine, lines: excerptLines(evidence).map(({ text }) => text) };
}

export function Quotes({ passages }: { passages: CodeExcerpt[] }) {
  return (
    <>
      {passages.map((passage) => (
        <Quote passage={passage} />
      ))}
    </>
  );
}

export function Quote({ passage: { evidence, firstLine, lines } }: { passage: CodeExcerpt }) {
  const numbered = lines.map((text, index): Line => {
    const number = firstLine + index;
    const isCited = number >= evidence.startLine && number <= evidence.endLine;
    return { text, numbers: [number], mark: isCited ? 'cited' : undefined };
  });
  return (
    <figure>
      <figcaption>
        <WebLink url={evidence.url}>
          <Path path={placeOf(evidence)} />
        </WebLink>
        <span class="quiet">{evidence.role}</span>
      </figcaption>
      <Code lines={numbered} path={evidence.path} />
    </figure>
  );
}
