import { isOutOfSpace } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { hasEnded } from '../../contracts/protocol/run-state.ts';
import { artifactKey } from '../../store/artifacts.ts';
import { hostOf, lockForHosting } from '../../store/host-lock.ts';
import { staleMarks } from '../../store/launches.ts';
import { leaseToSweep, pinned, type Release } from '../../store/leases.ts';
import { listArtifacts, reach, readFolder } from '../../store/references.ts';
import { listStoredRuns, readState, runKey } from '../../store/runs.ts';
import { type Store, unlessDamaged } from '../../store/store.ts';
import type { Session } from '../session.ts';
import { removeSpare, spareFolders } from './spare-folders.ts';

export interface Retention {
  /** How many of the newest runs stay, however old. */
  keep: number;
  /** In days. */
  olderThan: number;
  dryRun?: boolean;
}

export interface Collected {
  runs: string[];
  keptRuns: number;
  artifacts: number;
  reuseEntries: number;
  /** Caches, work trees, kept setups and hosts' folders under the home. */
  folders: number;
  /** Set where a launch or a run was at work, so that only runs were removed. */
  deferred: boolean;
  /** What is damaged in the runs that stay. While anything is, no artifact is removed. */
  damage: string[];
}

const DAY_MS = 24 * 3_600_000;

/** Removes old runs that have ended, and then whatever no remaining run needs. */
export async function collectGarbage(session: Session, retention: Retention): Promise<Collected> {
  const { store } = session;
  const runs = await removeOldRuns(session, retention);
  const release = await leaseMakingRoom(session, retention);
  try {
    // Listed under the lease, and after the pins: a launch stores its manifest before it takes its pin away.
    const pins = await pinned(store);
    const stored = await listStoredRuns(store);
    const kept = stored.manifests.filter(({ run }) => !runs.includes(run));
    const damage: string[] = [];
    const states = await Promise.all(kept.map((manifest) => unlessDamaged(readState(store, manifest), damage)));
    const none = { runs, keptRuns: kept.length, artifacts: 0, reuseEntries: 0, folders: 0, damage };
    // A host holds a lease, but a fleet's workers do not.
    const isFleetAtWork = kept.some(({ server }, index) => server === 'cluster' && states[index]?.status === 'running');
    if (release === 'no room') return { ...none, deferred: false };
    if (!release || isFleetAtWork) return { ...none, deferred: true };

    const names = new Set(kept.map(({ run }) => run));
    for (const { run, damage: what } of stored.damaged) {
      if (runs.includes(run) || !(await store.get(runKey(run, 'manifest.json')))) continue;
      names.add(run);
      damage.push(what);
    }
    // What a damaged run refers to cannot be told, so then all artifacts stay.
    const artifacts =
      (damage.length === 0 && (await unlessDamaged(unreferencedArtifacts(store, kept, pins), damage))) || [];
    const reuseEntries = await staleReuseEntries(store, names);
    const remains = (await store.list('runs')).filter((run) => !names.has(run)).map((run) => `runs/${run}`);
    const goingOn = kept.filter((_, index) => !hasEnded(states[index]?.status ?? 'failed'));
    const folders = await spareFolders(session, goingOn);
    if (!retention.dryRun) {
      // A folder without a manifest is what a killed `gc` left, unless it is a launch that has yet to write one.
      for (const key of [...artifacts, ...reuseEntries, ...(pins.length > 0 ? [] : remains)]) await store.remove(key);
      for (const key of await staleMarks(store, names)) await store.remove(key);
      for (const folder of folders) await removeSpare(folder);
    }
    return {
      ...none,
      artifacts: artifacts.length,
      reuseEntries: reuseEntries.length,
      folders: folders.length,
      deferred: false,
    };
  } finally {
    if (release !== 'no room') await release?.();
  }
}

/** Even a lease takes room. The spare folders can go without one, since they can be made again at any time. */
async function leaseMakingRoom(session: Session, { dryRun }: Retention): Promise<Release | 'no room' | undefined> {
  const lease = () =>
    leaseToSweep(session.store).catch((error) => (isOutOfSpace(error) ? ('no room' as const) : Promise.reject(error)));
  let release = await lease();
  if (release !== 'no room') return release;
  if (dryRun) return async () => {};
  for (const folder of await spareFolders(session, [])) await removeSpare(folder);
  release = await lease();
  if (release === 'no room')
    session.notify('The disk is still full. `muster gc --older-than 0 --keep 0` removes all runs that have ended.');
  return release;
}

/** A run whose state is damaged counts as ended. One whose manifest is has no age, and goes only if none is to be kept. */
async function removeOldRuns(session: Session, { keep, olderThan, dryRun }: Retention): Promise<string[]> {
  const { store } = session;
  const { manifests, damaged } = await listStoredRuns(store);
  const isOld = ({ createdAt }: Manifest) => Date.parse(createdAt) <= Date.now() - olderThan * DAY_MS;
  const removed: string[] = [];
  async function remove(run: string): Promise<void> {
    // The manifest goes first, so that a run is never seen with parts missing.
    for (const key of dryRun ? [] : [runKey(run, 'manifest.json'), `runs/${run}`]) await store.remove(key);
    removed.push(run);
  }
  const stored = new Set([...manifests, ...damaged].map(({ run }) => run));
  const roots = manifests.filter(({ parent }) => !parent);
  for (const manifest of roots.slice(keep).filter(isOld)) {
    const state = await unlessDamaged(readState(store, manifest));
    if (state && !hasEnded(state.status)) continue;
    // A run that is being resumed has a host before it has a new state. On a full disk nobody can become one.
    const lock = await lockForHosting(session, manifest).catch(async (error) => {
      if (!isOutOfSpace(error)) throw error;
      return (await hostOf(session, manifest)) ? undefined : { async release() {} };
    });
    if (lock) await remove(manifest.run).finally(() => lock.release());
  }
  // A campaign's runs go with it.
  for (const { run, parent } of manifests)
    if (parent && (removed.includes(parent.run) || !stored.has(parent.run))) await remove(run);
  for (const { run } of keep === 0 && olderThan === 0 ? damaged : []) await remove(run);
  return removed;
}

async function unreferencedArtifacts(store: Store, kept: Manifest[], pins: string[]): Promise<string[]> {
  const unreached = await listArtifacts(store);
  const mark = async (roots: Iterable<Buffer | string>) => {
    for await (const _ of reach(store, roots, unreached));
  };
  // Packs are large and refer to nothing, so they are not read.
  for (const part of kept.flatMap(({ snapshot }) => snapshot.pack)) unreached.delete(part);
  await mark(pins);
  for (const { run } of kept) await mark((await readFolder(store, `runs/${run}`)).values());
  return [...unreached].map(artifactKey);
}

async function staleReuseEntries(store: Store, kept: Set<string>): Promise<string[]> {
  const runOf = (entry: Buffer) => /"run":"([^"]*)"/.exec(entry.toString())?.[1] ?? '';
  return [...(await readFolder(store, 'reuse'))].flatMap(([key, entry]) => (kept.has(runOf(entry)) ? [] : key));
}
