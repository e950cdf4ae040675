import type { Evidence } from '../contracts/findings.ts';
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
  const own = lines.map(normalizeLine).filter(Boolean);
  const wanted = code.split('\n').map(normalizeLine).filter(Boolean);
  const times = own.filter((_, start) => wanted.every((line, offset) => own[start + offset] === line)).length;
  if (times > 0 || !lines.some((line) => line.length > LONG_LINE_CHARS)) return times;
  return own.join('').split(wanted.join('')).length - 1;
}
