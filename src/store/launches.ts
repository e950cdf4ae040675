// A run's id says nothing of its age. So each launch leaves an empty key whose name does, and the latest runs can be
// found without reading every manifest.

import pLimit from 'p-limit';
import type { Manifest } from '../contracts/manifest.ts';
import { runKey } from './runs.ts';
import { getJson, type Store, unlessDamaged } from './store.ts';

const FOLDER = 'launches';
const PARALLEL_READS = 32;

export function markLaunch(store: Store, { run, createdAt }: Manifest): Promise<void> {
  return store.put(`${FOLDER}/${createdAt.replace(/\D/g, '')}-${run}`, '', { durable: false });
}

/** Newest first, without those that are damaged or of a newer format. A run that has no mark counts as an old one. */
export async function latestManifests(store: Store, limit: number): Promise<Manifest[]> {
  const [marks, stored] = await Promise.all([store.list(FOLDER), store.list('runs')]);
  const present = new Set(stored);
  const marked = marks.map(runOf).filter((run) => present.has(run));
  const runs = [...new Set([...marked.reverse(), ...stored])].slice(0, limit);
  const read = (run: string) => unlessDamaged(getJson<Manifest>(store, runKey(run, 'manifest.json')));
  const inTurn = pLimit(PARALLEL_READS);
  const manifests = await Promise.all(runs.map((run) => inTurn(read, run)));
  return manifests
    .flatMap((manifest) => (manifest?.format === 1 && manifest.request ? manifest : []))
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
}

/** The keys of the marks whose runs are not among these. */
export async function staleMarks(store: Store, runs: Set<string>): Promise<string[]> {
  return (await store.list(FOLDER)).flatMap((mark) => (runs.has(runOf(mark)) ? [] : `${FOLDER}/${mark}`));
}

function runOf(mark: string): string {
  return mark.slice(mark.indexOf('-') + 1);
}
