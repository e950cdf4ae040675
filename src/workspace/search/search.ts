// Ripgrep finds the lines that may match, and the expression itself decides. So a pattern means what it does in JavaScript.

import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { chunks, sum } from '../../contracts/collections.ts';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { byPath } from '../file-list.ts';
import { processorMs, withinTimeLimit } from '../rules/time-limit.ts';
import { readBatches, type Source } from '../source.ts';
import type { PackedText, Part, Selection } from './packed-text.ts';
import { EVERY_LINE, prefilterOf } from './prefilter.ts';
import { ripgrep } from './ripgrep.ts';

/** Less than this is searched here sooner than ripgrep starts. */
const SMALL_BYTES = 256 * 1024;
const FEW_FILES = 1000;
const MAX_MATCHING_MS = 30_000;
const MAX_TEXT_LENGTH = 300;
const SHOWN_LENGTH = 230;
/** Their names must fit one command line on Windows. */
const PARTS_A_COMMAND = 1000;

const inTurn = pLimit(availableParallelism());

export interface SearchMatch {
  path: string;
  line: number;
  /** The line, or for a long one the part around the match, with "…" where it was cut. */
  text: string;
}

interface Search {
  /** With no flags but `i` and `u`. */
  pattern: RegExp;
  /** Readable, and in path order. */
  files: readonly SnapshotFile[];
  limit: number;
}

export class SearchTimeout extends Error {
  override readonly name = 'SearchTimeout';

  constructor() {
    super('The pattern takes too long. Avoid nested repetition such as (a+)+, or search fewer files.');
  }
}

/** The first `limit` lines that match, in path order. */
export async function searchSource(source: Source, search: Search): Promise<SearchMatch[]> {
  const { packed } = source;
  const isSmall = search.files.length < FEW_FILES && sum(search.files, ({ bytes }) => bytes) < SMALL_BYTES;
  if (!packed || isSmall) return scan(source, search);
  const { selections, loose } = packed.select(search.files);
  const found = await searchPacked(packed, selections, search, prefilterOf(search.pattern)).catch((error) => {
    if (error instanceof SearchTimeout) throw error;
    // The cache may have been deleted, ripgrep ended by a signal meant for its parent, or the pattern be too large for it.
    packed.distrust();
    return searchPacked(packed, selections, search, EVERY_LINE);
  });
  const all = [...found, ...(await scan(source, { ...search, files: loose }))];
  return all.sort(byPath).slice(0, search.limit);
}

async function scan(source: Source, { pattern, files, limit }: Search): Promise<SearchMatch[]> {
  const matches = new Matches(pattern, limit);
  const paths = files.map(({ path }) => path);
  for await (const batch of readBatches(source, paths, SMALL_BYTES)) {
    matches.sift(batch.flatMap(({ path, lines }) => lines.map((text, index) => ({ path, line: index + 1, text }))));
    if (matches.isFull) break;
    await setImmediate();
  }
  return matches.kept;
}

export async function searchPacked(
  packed: PackedText,
  selections: Selection[],
  { pattern, limit }: Pick<Search, 'pattern' | 'limit'>,
  prefilter: string,
): Promise<SearchMatch[]> {
  const matches = new Matches(pattern, limit);
  for (const some of chunks(selections, PARTS_A_COMMAND)) {
    if (matches.isFull) break;
    const wanted = new Map(
      await Promise.all(some.map(async (each) => [await packed.part(each.index), each.wanted] as const)),
    );
    await inTurn(async () => {
      for await (const hits of ripgrep(prefilter, packed.folder, [...wanted.keys()])) {
        matches.sift(hits.flatMap(({ part, line, text }) => placeOf(part, wanted.get(part) ?? [], line, text)));
        if (matches.isFull) break;
      }
    });
  }
  return matches.kept;
}

/** Nothing for the part's header, or a file that is not wanted. */
function placeOf({ files, starts }: Part, wanted: SnapshotFile[], line: number, text: string): SearchMatch | [] {
  const index = starts.findIndex((start) => start >= line) - 1;
  const file = files[index];
  const isWanted = file && (wanted.length === files.length || wanted.includes(file));
  return isWanted ? { path: file.path, line: line - (starts[index] ?? 0), text } : [];
}

class Matches {
  readonly kept: SearchMatch[] = [];
  private spentMs = 0;

  constructor(
    private readonly pattern: RegExp,
    private readonly limit: number,
  ) {}

  get isFull(): boolean {
    return this.kept.length >= this.limit;
  }

  sift(lines: SearchMatch[]): void {
    const startMs = processorMs();
    const found = withinTimeLimit(() => {
      const own: SearchMatch[] = [];
      for (const each of lines) {
        const column = this.kept.length + own.length < this.limit ? each.text.search(this.pattern) : -1;
        if (column >= 0) own.push({ ...each, text: excerpt(each.text, column) });
      }
      return own;
    });
    this.spentMs += processorMs() - startMs;
    if (!found || this.spentMs > MAX_MATCHING_MS) throw new SearchTimeout();
    for (const match of found) this.kept.push(match);
  }
}

function excerpt(line: string, column: number): string {
  // The start of a long line is all that an agent is shown of it.
  if (line.length <= MAX_TEXT_LENGTH && (line.length < SHOWN_LENGTH || column < SHOWN_LENGTH / 2)) return line;
  const start = Math.max(0, column - MAX_TEXT_LENGTH / 3);
  const end = start + MAX_TEXT_LENGTH;
  return `${start > 0 ? '…' : ''}${line.slice(start, end).toWellFormed()}${end < line.length ? '…' : ''}`;
}
