// Runs at a glance, for a list or a status line.

import type { RunRow } from '../contracts/browsing.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import type { Totals } from '../contracts/protocol/run-state.ts';
import { hasEnded, type RunState, usedBy } from '../contracts/protocol/run-state.ts';
import type { RunSummary } from '../contracts/summary.ts';
import type { RunStorage } from '../kinds/kind.ts';
import { listStoredRuns } from '../store/runs.ts';
import { unlessDamaged } from '../store/store.ts';
import { resultsOf } from './ledger.ts';
import { progressOf } from './progress.ts';
import { RecordReader } from './record.ts';
import { totalsOf } from './report.ts';
import { currentState, reportOf } from './runs.ts';
import { describeNeeds, describeTimedWait } from './waits.ts';

/** Newest first. A damaged run is listed as such, and a campaign stands for its runs. */
export async function listRuns(storage: RunStorage): Promise<RunSummary[]> {
  const { manifests, damaged } = await listStoredRuns(storage.store);
  const summaries: RunSummary[] = [];
  for (const manifest of manifests.filter(({ parent }) => !parent)) summaries.push(await summarize(storage, manifest));
  const unknown = { kind: '', playbook: '', path: '', createdAt: new Date(0).toISOString() };
  return [...summaries, ...damaged.map(({ run, damage }) => ({ run, ...unknown, ...damagedStatus(damage) }))];
}

/** Its figures are the report's. Only while it runs are they the workflow's own, which leave out the agents at work. */
export async function summarize(
  storage: RunStorage,
  manifest: Manifest,
  reader = new RecordReader(storage.store, manifest),
  report = () => reportOf(storage, manifest, reader),
): Promise<RunSummary> {
  const { run, createdAt, request } = manifest;
  const head = { run, kind: request.playbook.kind, playbook: request.playbook.name, path: request.path, createdAt };
  const damage: string[] = [];
  const state = await unlessDamaged(currentState(storage, manifest), damage);
  if (!state) return { ...head, ...damagedStatus(damage.join(' ')) };
  const { status, pause } = state;
  const progress = hasEnded(status) ? undefined : await progressOf(storage.store, manifest);
  const wait = describeTimedWait(state);
  const waiting = wait && [`It ${wait}.`, ...describeNeeds(run, state.following?.needPerson)].join(' ');
  const summary = { ...head, status, reason: pause?.message ?? waiting };
  if (status === 'running' || !Object.hasOwn(storage.kinds, head.kind))
    return { ...summary, ...liveTotals(manifest, state, progress), progress };
  const whole = manifest.members && (await report());
  const { charged, ...totals } = (state.report && state.totals) || totalsOf(whole ?? (await report()));
  const counts = { findings: totals.findings, tokens: totals.tokens, usd: totals.costUsd ?? undefined };
  return {
    ...summary,
    ...totals,
    charged,
    ...(whole && { runs: whole.runs?.map(({ repository, status }) => ({ repository, status })) }),
    progress: progress && {
      ...progress,
      ...counts,
      ...(await agentsEnded(reader, state, progress)),
      active: [],
      delay: undefined,
      setup: undefined,
    },
  };
}

function liveTotals({ models }: Manifest, state: RunState, progress: Progress | undefined): Totals {
  const used = usedBy(state);
  const isPriced = Object.values(models ?? {}).every(([first]) => first.price);
  return {
    findings: Math.max(state.findings, progress?.findings ?? 0),
    tokens: Math.max(used.tokens, progress?.tokens ?? 0),
    costUsd: isPriced ? (progress?.usd ?? used.usd) : null,
    charged: state.unused?.tokens ? state.spent : undefined,
  };
}

/** A host that is killed leaves its last progress unwritten. */
async function agentsEnded(
  reader: RecordReader,
  state: RunState,
  { phase, total }: Progress,
): Promise<Partial<Progress>> {
  if (total === 0 || state.members) return {};
  const { ledger } = await reader.readWhatIsSound(state);
  const latest = ledger.findLast(({ batch }) => batch.phase === phase)?.batch;
  const results = resultsOf(ledger.filter(({ batch }) => batch === latest));
  return { done: results.length, failed: results.filter(({ stop }) => stop).length };
}

function damagedStatus(damage: string) {
  return { status: 'failed', reason: damage, damage, findings: 0, tokens: 0, costUsd: null } as const;
}

/** With the words in which its kind is shown. */
export function rowOf({ kinds }: RunStorage, summary: RunSummary): RunRow {
  return { ...summary, words: kinds[summary.kind]?.wording ?? { findings: 'if any' } };
}
