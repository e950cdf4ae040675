import type { Outcome } from '../reports/outcomes.ts';
import { printable } from '../reports/text.ts';
import { placeOf } from '../reports/wording.ts';
import type { Screen } from './screen.ts';

export const toneColors = { good: 'green', caution: 'yellow', bad: 'red' } as const;

const WORD_WIDTH = 11;
const INDENT = ' '.repeat(WORD_WIDTH + 2);
const MAX_QUOTE_CHARS = 200;

export function outcomeLines(screen: Screen, { word, tone, subject, reason, quotes: [first] }: Outcome): string[] {
  const quote = first?.quote.replace(/\s+/g, ' ').trim().slice(0, MAX_QUOTE_CHARS).toWellFormed();
  return [
    ...screen.wrap(`  ${screen.paint[toneColors[tone]](word.padEnd(WORD_WIDTH))}`, printable(subject)),
    ...screen.prose(INDENT, reason, screen.paint.dim),
    ...(first ? screen.wrap(INDENT, printable(`${placeOf(first)}: ${quote}`)) : []),
  ];
}
