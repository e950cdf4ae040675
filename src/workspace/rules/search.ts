import { setImmediate } from 'node:timers/promises';
import { readBatches, type Source, type ViewedFile } from '../source.ts';
import { withinTimeLimit } from './time-limit.ts';

const BATCH_BYTES = 512 * 1024;
const MAX_MATCHING_MS = 30_000;
const MAX_TEXT_LENGTH = 300;

interface SearchMatch {
  path: string;
  line: number;
  /** The line, or for a long one the part around the match, with "…" where it was cut. */
  text: string;
}

export class SearchTimeout extends Error {
  override readonly name = 'SearchTimeout';

  constructor() {
    super('The pattern takes too long. Avoid nested repetition such as (a+)+, or search fewer files.');
  }
}

/** Searches line by line, in path order. `total` counts every matching line; `matches` holds the first `limit`. */
export async function searchSource(
  source: Source,
  { pattern, paths, limit }: { pattern: RegExp; paths: readonly string[]; limit: number },
): Promise<{ matches: SearchMatch[]; total: number }> {
  const stateless = new RegExp(pattern.source, pattern.flags.replace(/[gy]/g, ''));
  const matches: SearchMatch[] = [];
  let total = 0;
  let spentMs = 0;
  for await (const files of readBatches(source, paths, BATCH_BYTES)) {
    const startedMs = performance.now();
    const found = withinTimeLimit(() => searchFiles(files, stateless, limit - matches.length));
    spentMs += performance.now() - startedMs;
    if (!found || spentMs > MAX_MATCHING_MS) throw new SearchTimeout();
    for (const match of found.matches) matches.push(match);
    total += found.total;
    await setImmediate();
  }
  return { matches, total };
}

function searchFiles(files: ViewedFile[], pattern: RegExp, limit: number) {
  const matches: SearchMatch[] = [];
  let total = 0;
  for (const { path, lines } of files) {
    lines.forEach((text, index) => {
      const column = text.search(pattern);
      if (column >= 0 && total++ < limit) matches.push({ path, line: index + 1, text: excerpt(text, column) });
    });
  }
  return { matches, total };
}

function excerpt(line: string, column: number): string {
  if (line.length <= MAX_TEXT_LENGTH) return line;
  const start = Math.max(0, column - MAX_TEXT_LENGTH / 3);
  const end = start + MAX_TEXT_LENGTH;
  return `${start > 0 ? '…' : ''}${line.slice(start, end).toWellFormed()}${end < line.length ? '…' : ''}`;
}
