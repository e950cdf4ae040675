import { setImmediate } from 'node:timers/promises';
import { sum } from '../contracts/collections.ts';
import type { PinnedModel } from '../contracts/model.ts';
import type { SnapshotFile, Span } from '../contracts/snapshot.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import { sha256 } from '../store/artifacts.ts';
import type { CodeIndex } from '../workspace/index/code-index.ts';
import type { Source } from '../workspace/source.ts';

/** What is given to one subagent. */
export interface Unit {
  spans: Span[];
  tokens: number;
}

export interface UnitLimits {
  files: number;
  tokens: number;
}

/** Models miss more as a prompt grows, well before their window is full. */
const MAX_UNIT_TOKENS = 16_000;
const LINE_NUMBER_BYTES = 5;
/** Lines that two slices of a file share, so that a flaw on the seam is seen whole. */
const OVERLAP_LINES = 10;
const SEAMS_BETWEEN_PAUSES = 20_000;

export function unitLimits(files: number, model?: PinnedModel): UnitLimits {
  // The rest of the window is for the prompt, what the agent reads, and its reply.
  return { files, tokens: Math.min(MAX_UNIT_TOKENS, Math.floor((model?.contextTokens ?? Infinity) / 5)) };
}

export function wholeFile({ path, lines }: SnapshotFile): Span {
  return { path, startLine: 1, endLine: lines };
}

export function tokensOf({ bytes, lines }: SnapshotFile): number {
  return estimateTokens(bytes + lines * LINE_NUMBER_BYTES);
}

/** Files that are to share a unit, under the path by which they are placed among the others. */
export interface Cluster {
  path: string;
  files: SnapshotFile[];
}

/** `clusters` are in path order, and so are the units. `index` lets a long file be cut between its functions. */
export async function planUnits(
  source: Source,
  clusters: Cluster[],
  limits: UnitLimits,
  index?: CodeIndex,
): Promise<Unit[]> {
  const units: Unit[] = [];
  const fitsOneUnit = (group: Cluster[]) =>
    sum(group, ({ files }) => files.length) <= limits.files &&
    sum(group, ({ files }) => sum(files, tokensOf)) <= limits.tokens;
  for (const group of groupStably(clusters, await seamsBetween(clusters), fitsOneUnit)) {
    const files = group.flatMap((cluster) => cluster.files);
    if (fitsOneUnit(group)) units.push({ spans: files.map(wholeFile), tokens: sum(files, tokensOf) });
    else for (const file of files) units.push(...(await slice(source, wholeFile(file), limits.tokens, index)));
  }
  return units;
}

/**
 * Cuts the list at its strongest seam until each piece fits. A seam's strength depends only on the paths beside it,
 * so adding or removing a file moves no cut but those next to it, and the other units' journals stay valid.
 */
function groupStably(clusters: Cluster[], seams: number[], fitsOneUnit: (group: Cluster[]) => boolean): Cluster[][] {
  const cut = (start: number, end: number): Cluster[][] => {
    const group = clusters.slice(start, end);
    if (group.length === 1 || fitsOneUnit(group)) return [group];
    let at = start + 1;
    for (let index = at; index < end; index++) if ((seams[index] ?? 0) > (seams[at] ?? 0)) at = index;
    const [left, right] = [cut(start, at), cut(at, end)];
    // Each unit costs a whole prompt, so the scraps on both sides of a cut share one.
    const joined = [...left.slice(-1), ...right.slice(0, 1)].flat();
    return fitsOneUnit(joined) ? [...left.slice(0, -1), joined, ...right.slice(1)] : [...left, ...right];
  };
  return clusters.length === 0 ? [] : cut(0, clusters.length);
}

/** Pauses now and then, so that heartbeats go out while a million files are planned. */
async function seamsBetween(clusters: Cluster[]): Promise<number[]> {
  const seams: number[] = [];
  for (const [index, { path }] of clusters.entries()) {
    if (seams.push(seamStrength(clusters[index - 1]?.path ?? '', path)) % SEAMS_BETWEEN_PAUSES === 0)
      await setImmediate();
  }
  return seams;
}

/** Strong between folders, weaker within one, weakest between `a.test.ts` and `a.ts`; a hash breaks ties. */
function seamStrength(before: string, after: string): number {
  const [left, right] = [partsOf(before), partsOf(after)];
  const shared = right.findIndex((part, index) => part !== left[index]);
  const tieBreak = Number.parseInt(sha256(after).slice(0, 8), 16) / 2 ** 32;
  return tieBreak - (shared < 0 ? right.length : shared);
}

function partsOf(path: string): string[] {
  return path.replace(/(?<=[^/])(_test|_spec|Test)?\.[^/]*$/, '').split('/');
}

/** Cuts a span into units of at most `maxTokens`, or of one line where that is longer. They overlap, unless the cut is before a function. */
async function slice(source: Source, span: Span, maxTokens: number, index?: CodeIndex): Promise<Unit[]> {
  const { lines } = await source.read(span.path);
  const lineTokens = (line: number) => (Buffer.byteLength(lines[line - 1] ?? '') + LINE_NUMBER_BYTES + 1) / 4;
  const units: Unit[] = [];
  for (let startLine = span.startLine; ; ) {
    let endLine = startLine;
    let tokens = lineTokens(startLine);
    while (endLine < span.endLine && tokens + lineTokens(endLine + 1) <= maxTokens) tokens += lineTokens(++endLine);
    const severed = endLine < span.endLine ? index?.definitionAround(span.path, endLine + 1) : undefined;
    const isClean = severed?.kind === 'function' && severed.startLine > startLine;
    while (isClean && endLine >= severed.startLine) tokens -= lineTokens(endLine--);
    units.push({ spans: [{ path: span.path, startLine, endLine }], tokens: Math.ceil(tokens) });
    if (endLine >= span.endLine) return units;
    startLine = endLine + 1 - (isClean ? 0 : Math.min(OVERLAP_LINES, Math.floor((endLine - startLine) / 10)));
  }
}

/** Splits work that proved too much: by file, or a single span by lines. */
export function halve(spans: Span[]): Span[][] {
  const [only] = spans;
  if (!only) return [];
  const middle = Math.ceil(spans.length / 2);
  if (spans.length > 1) return [spans.slice(0, middle), spans.slice(middle)];
  if (only.startLine === only.endLine) return [spans];
  const endLine = Math.floor((only.startLine + only.endLine) / 2);
  return [[{ ...only, endLine }], [{ ...only, startLine: endLine + 1 }]];
}
