import type { RunRow } from '../contracts/browsing.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import { hasEnded, memberRun, type RunState, usedBy } from '../contracts/protocol/run-state.ts';
import type { Report } from '../contracts/report.ts';
import type { RunSummary } from '../contracts/summary.ts';
import { type Kind, kindOf, type RunStorage } from '../kinds/kind.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { isDiskFull } from '../store/disk.ts';
import { hostOf, isStarting } from '../store/host-lock.ts';
import { ReadOnlyStore } from '../store/readonly.ts';
import { listManifests, listStoredRuns, readManifest, readState } from '../store/runs.ts';
import { unlessDamaged } from '../store/store.ts';
import { resultsOf } from './ledger.ts';
import { progressOf } from './progress.ts';
import { RecordReader } from './record.ts';
import { compileReport, headOf, totalsOf } from './report.ts';
import { describeNeeds, describeTimedWait } from './waits.ts';

/** `name` is a run's id, a prefix that only one has, or `last`. */
export async function findRun({ store }: RunStorage, name: string): Promise<Manifest> {
  if (name === 'last') {
    const last = (await listManifests(store)).find(({ parent }) => !parent);
    if (!last) throw new UsageError(`There are no runs in ${store.location} yet. Start one with \`muster audit\`.`);
    return readManifest(store, last.run);
  }
  const runs = await store.list('runs');
  const [run, ...longer] = runs.includes(name)
    ? [name]
    : runs.filter((id) => name !== '' && id.startsWith(name)).sort();
  // A campaign's runs all start with its id.
  const others = longer.filter((id) => !id.startsWith(memberRun(run ?? '', '')));
  if (!run) throw new UsageError(`There is no run "${name}" in ${store.location}. See \`muster list\`.`);
  if (others.length > 0) {
    throw new UsageError(`"${name}" could mean ${[run, ...others].slice(0, 5).join(' or ')}. Give more of the id.`);
  }
  return readManifest(store, run);
}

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
  const { status, pause, spent, unused } = state;
  const progress = hasEnded(status) ? undefined : await progressOf(storage.store, manifest);
  const wait = describeTimedWait(state);
  const waiting = wait && [`It ${wait}.`, ...describeNeeds(run, state.following?.needPerson)].join(' ');
  const summary = { ...head, status, reason: pause?.message ?? waiting };
  if (status === 'running' || !Object.hasOwn(storage.kinds, head.kind)) {
    const used = usedBy(state);
    const isPriced = Object.values(manifest.models ?? {}).every(([first]) => first.price);
    const [findings, tokens] = [
      Math.max(state.findings, progress?.findings ?? 0),
      Math.max(used.tokens, progress?.tokens ?? 0),
    ];
    return {
      ...summary,
      findings,
      tokens,
      costUsd: isPriced ? (progress?.usd ?? used.usd) : null,
      charged: unused?.tokens ? spent : undefined,
      progress,
    };
  }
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

/** The final report, or one of the run as it stands. */
export async function reportOf(
  storage: RunStorage,
  manifest: Manifest,
  reader = new RecordReader(storage.store, manifest),
): Promise<Report> {
  return reportAt(kindOf(storage, manifest), reader, await currentState(storage, manifest));
}

export async function reportAt(kind: Kind, reader: RecordReader, state: RunState): Promise<Report> {
  const { store, manifest } = reader;
  const damage: string[] = [];
  const stored = state.report && (await unlessDamaged(getJsonArtifact<Report>(store, state.report), damage));
  // One that Muster 0.1 stored has no head.
  if (stored) return stored.createdAt ? stored : { ...stored, ...headOf(manifest) };
  const report = await compileReport(kind, reader, state);
  if (damage.length > 0)
    report.notices.push(`The stored report, ${state.report}, is damaged. This one was made again from the journals.`);
  return report;
}

/** A workflow cannot say that its host has gone or that the disk is full, so those are added here. */
export async function currentState(storage: RunStorage, manifest: Manifest): Promise<RunState> {
  const isBundle = storage.store instanceof ReadOnlyStore;
  // In this order, because a host publishes before it lets go.
  const isServed = manifest.server === 'cluster' || (await hostOf(storage, manifest)) !== undefined;
  const state = await readState(storage.store, manifest);
  if (state.status !== 'running' || isBundle) return state;
  const full = [storage.store.location, storage.home].find(isDiskFull);
  if (full) {
    const message = `The disk that holds ${full} is full, so the run waits and spends nothing. Free some space, as \`muster gc\` can.`;
    return { ...state, status: 'paused', pause: { cause: 'configuration', message } };
  }
  // A host may also have come since.
  if (isServed || (await isStarting(storage, manifest)) || (await hostOf(storage, manifest))) return state;
  const message = `The run was interrupted, and nothing is being spent. \`muster resume ${(manifest.parent ?? manifest).run}\` goes on.`;
  return { ...state, status: 'paused', pause: { cause: 'person', message } };
}

/** With the words in which its kind is shown. */
export function rowOf({ kinds }: RunStorage, summary: RunSummary): RunRow {
  return { ...summary, words: kinds[summary.kind]?.wording ?? { findings: 'if any' } };
}
