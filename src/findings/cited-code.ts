import type { Evidence } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';
import type { Source } from '../workspace/source.ts';
import { quoteSpan } from './evidence.ts';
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

function timesAmong(lines: readonly string[], code: string): number {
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

/** The same evidence in a later snapshot, at the place nearest to where it was. */
export async function findAgain(source: Source, evidence: Evidence): Promise<Evidence | undefined> {
  const { path, startLine } = evidence;
  const file = source.file(path);
  const places = !file || file.unreadable ? [] : placesAmong((await source.read(path)).lines, codeOf(evidence));
  const [nearest] = places.sort((a, b) => Math.abs(a.startLine - startLine) - Math.abs(b.startLine - startLine));
  return nearest && { ...(await quoteSpan(source, { path, ...nearest })), role: evidence.role };
}
