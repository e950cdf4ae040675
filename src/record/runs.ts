import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { memberRun, type RunState } from '../contracts/protocol/run-state.ts';
import type { Report } from '../contracts/report.ts';
import { type Kind, kindOf, type RunStorage } from '../kinds/kind.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { isDiskFull } from '../store/disk.ts';
import { hostOf, isStarting } from '../store/host-lock.ts';
import { ReadOnlyStore } from '../store/readonly.ts';
import { listManifests, readManifest, readState } from '../store/runs.ts';
import { unlessDamaged } from '../store/store.ts';
import { RecordReader } from './record.ts';
import { compileReport, headOf } from './report.ts';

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
