import type { RunRow } from '../contracts/browsing.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { RunState } from '../contracts/protocol.ts';
import type { Report } from '../contracts/report.ts';
import type { RunSummary } from '../contracts/summary.ts';
import { kindOf, type RunStorage } from '../kinds/kind.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { hostOf } from '../store/host-lock.ts';
import { listManifests, readManifest, readProgress, readState } from '../store/runs.ts';
import { RecordReader } from './record.ts';
import { compileReport } from './report.ts';

/** `name` is a run's id, a prefix that only one has, or `last`. */
export async function findRun({ store }: RunStorage, name: string): Promise<Manifest> {
  if (name === 'last') {
    const [last] = await listManifests(store);
    if (!last) throw new UsageError(`There are no runs in ${store.location} yet. Start one with \`muster audit\`.`);
    return readManifest(store, last.run);
  }
  const runs = await store.list('runs');
  const [run, ...others] = runs.includes(name) ? [name] : runs.filter((id) => name !== '' && id.startsWith(name));
  if (!run) throw new UsageError(`There is no run "${name}" in ${store.location}. See \`muster list\`.`);
  if (others.length > 0) {
    throw new UsageError(`"${name}" could mean ${[run, ...others].slice(0, 5).join(' or ')}. Give more of the id.`);
  }
  return readManifest(store, run);
}

/** Newest first. */
export async function listRuns(storage: RunStorage): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];
  for (const manifest of await listManifests(storage.store)) summaries.push(await summarize(storage, manifest));
  return summaries;
}

export async function summarize(storage: RunStorage, manifest: Manifest): Promise<RunSummary> {
  const { run, createdAt, request } = manifest;
  const state = await currentState(storage, manifest);
  const progress = state.report ? undefined : await readProgress(storage.store, run);
  return {
    run,
    kind: request.playbook.kind,
    playbook: request.playbook.name,
    path: request.path,
    createdAt,
    status: state.status,
    reason: state.pause?.message,
    findings: Math.max(state.findings, progress?.findings ?? 0),
    tokens: Math.max(state.spent.tokens, progress?.tokens ?? 0),
    progress: progress && state.status !== 'running' ? { ...progress, active: [], delay: undefined } : progress,
  };
}

/** The final report, or one of the run as it stands. */
export async function reportOf(
  storage: RunStorage,
  manifest: Manifest,
  reader = new RecordReader(storage.store, manifest),
): Promise<Report> {
  const state = await currentState(storage, manifest);
  if (state.report) return getJsonArtifact<Report>(storage.store, state.report);
  return compileReport(kindOf(storage, manifest), reader, state);
}

/** A workflow cannot say that its host has gone, so that is added here. */
export async function currentState(storage: RunStorage, manifest: Manifest): Promise<RunState> {
  // In this order, because a host publishes before it lets go.
  const isServed = manifest.server === 'cluster' || (await hostOf(storage, manifest)) !== undefined;
  const state = await readState(storage.store, manifest);
  if (state.status !== 'running' || isServed) return state;
  const message = `The run was interrupted, and nothing is being spent. \`muster resume ${manifest.run}\` goes on.`;
  return { ...state, status: 'paused', pause: { cause: 'person', message } };
}

/** With the words in which its kind is shown. */
export function rowOf({ kinds }: RunStorage, summary: RunSummary): RunRow {
  return { ...summary, words: kinds[summary.kind]?.wording ?? { findings: 'if any' } };
}
