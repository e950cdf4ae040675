import type { Evidence } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';
import type { Source } from '../workspace/source.ts';
import { normalizeLine } from './identity.ts';

/** Evidence in a line this long may hold only a part of it. */
const LONG_LINE_CHARS = 1000;

export function codeOf({ excerpt, quote }: Evidence): string {
  return excerpt ?? quote;
}

/** How often these lines stand in a file, wherever they have moved and however they are spaced. */
export async function timesIn(source: Source, path: string, code: string): Promise<number> {
  const file = source.file(path);
  return !file || file.unreadable ? 0 : timesAmong((await source.read(path)).lines, code);
}

export function timesAmong(lines: readonly string[], code: string): number {
  const { length } = placesAmong(lines, code);
  if (length > 0 || !lines.some((line) => line.length > LONG_LINE_CHARS)) return length;
  return lines.map(normalizeLine).join('').split(code.split('\n').map(normalizeLine).join('')).length - 1;
}

/** Where these whole lines stand. */
export function placesAmong(lines: readonly string[], code: string): Omit<Span, 'path'>[] {
  const own = lines.map((line, index) => ({ text: normalizeLine(line), number: index + 1 })).filter(({ text }) => text);
  const wanted = code.split('\n').map(normalizeLine).filter(Boolean);
  return own.flatMap(({ number: startLine }, start) =>
    wanted.every((line, offset) => own[start + offset]?.text === line)
      ? { startLine, endLine: own[start + wanted.length - 1]?.number ?? startLine }
      : [],
  );
}
