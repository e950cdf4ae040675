import type { Evidence } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';
import { shortHash } from '../store/artifacts.ts';
import type { Source } from '../workspace/source.ts';
import { quoteSpan } from './evidence.ts';
import { normalizeLine } from './identity.ts';

/** Evidence in a line this long may hold only a part of it. */
const LONG_LINE_CHARS = 1000;
/** On either side of a quote. */
const MARKED_LINES = 3;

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

/** The same evidence in a later snapshot, at the place nearest to where it was. With a `mark`, only a place that has it. */
export async function findAgain(
  source: Source,
  evidence: Evidence,
  mark?: string | null,
): Promise<Evidence | undefined> {
  const { path, startLine } = evidence;
  const file = source.file(path);
  const lines = !file || file.unreadable ? [] : (await source.read(path)).lines;
  const places = placesAmong(lines, codeOf(evidence)).filter((place) => !mark || markAt(lines, place) === mark);
  const [nearest] = places.sort((a, b) => Math.abs(a.startLine - startLine) - Math.abs(b.startLine - startLine));
  return nearest && { ...(await quoteSpan(source, { path, ...nearest })), role: evidence.role };
}

/** Tells evidence from equal lines in its file, such as the same guard on another handler. Null if there are none. */
export async function markOf(source: Source, evidence: Evidence): Promise<string | null> {
  const { lines } = await source.read(evidence.path);
  return placesAmong(lines, codeOf(evidence)).length > 1 ? markAt(lines, evidence) : null;
}

function markAt(lines: readonly string[], { startLine, endLine }: Omit<Span, 'path'>): string {
  const filled = (some: string[]) => some.map(normalizeLine).filter(Boolean);
  const [above, below] = [filled(lines.slice(0, startLine - 1)), filled(lines.slice(endLine))];
  return shortHash([above.slice(-MARKED_LINES), below.slice(0, MARKED_LINES)]);
}
