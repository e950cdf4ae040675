import { UsageError } from '../contracts/errors.ts';
import { type Manifest, spentAtLaunch, teamWorkflowOf } from '../contracts/manifest.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import type { RunState } from '../contracts/protocol/run-state.ts';
import { checksummed, DamagedError, getJson, type Store, unlessDamaged } from './store.ts';

export function runKey(run: string, name: string): string {
  return `runs/${run}/${name}`;
}

export function createManifest(store: Store, manifest: Manifest): Promise<boolean> {
  return store.create(runKey(manifest.run, 'manifest.json'), checksummed(manifest, 2));
}

export async function findManifest(store: Store, run: string): Promise<Manifest | undefined> {
  const manifest = await getJson<Manifest>(store, runKey(run, 'manifest.json'));
  if (manifest && manifest.format !== 1) {
    throw new UsageError(`Run ${run} is stored in a newer format. Open it with Muster ${manifest.version} or later.`);
  }
  return manifest;
}

export async function readManifest(store: Store, run: string): Promise<Manifest> {
  const manifest = await findManifest(store, run);
  if (!manifest) throw new UsageError(`There is no run ${run} in ${store.location}. See \`muster list\`.`);
  return manifest;
}

/** Newest first, without those that are damaged. */
export async function listManifests(store: Store): Promise<Manifest[]> {
  return (await listStoredRuns(store)).manifests;
}

export async function listStoredRuns(
  store: Store,
): Promise<{ manifests: Manifest[]; damaged: { run: string; damage: string }[] }> {
  const manifests: Manifest[] = [];
  const damaged: { run: string; damage: string }[] = [];
  for (const run of await store.list('runs')) {
    const key = runKey(run, 'manifest.json');
    const damage: string[] = [];
    const manifest = await unlessDamaged(getJson<Manifest>(store, key), damage);
    if (manifest?.request) manifests.push(manifest);
    else if (damage[0]) damaged.push({ run, damage: damage[0] });
    else if ((await stateKeys(store, run)).length > 0)
      damaged.push({
        run,
        damage: `${key} in ${store.location} is missing. \`muster gc\` removes what is left of that run.`,
      });
  }
  return { manifests: manifests.sort((a, b) => b.createdAt.localeCompare(a.createdAt)), damaged };
}

/** The state that the workflow last published, or the one that it starts from. */
export async function readState(store: Store, manifest: Manifest): Promise<RunState> {
  const { run, nonce, limits } = manifest;
  return (
    (await latestState(store, run)) ?? {
      run,
      nonce,
      epoch: 1,
      revision: 0,
      status: 'running',
      phase: 'start',
      teamQueue: teamWorkflowOf(manifest)?.taskQueue,
      requiredApprovals: manifest.approvers?.required,
      parent: manifest.parent,
      limits,
      spent: spentAtLaunch(manifest),
      answered: false,
      findings: 0,
      steps: {},
      batches: [],
      notes: [],
      actions: [],
      decisions: [],
      tickets: [],
      errors: [],
    }
  );
}

/** Each revision has a key of its own, so that a writer which was frozen for a while cannot replace a newer one. */
export async function writeState(store: Store, state: RunState): Promise<void> {
  const { run, revision } = state;
  await store.put(runKey(run, `state-${String(revision).padStart(9, '0')}.json`), checksummed(state));
  for (const older of (await stateKeys(store, run)).slice(0, -1)) await store.remove(older);
}

/** Undefined only for a run that has not begun. Taking a lost state for that would forget its spending and its actions. */
async function latestState(store: Store, run: string, tries = 3): Promise<RunState | undefined> {
  const names = await store.list(`runs/${run}`);
  const name = names.findLast(isState);
  if (!name && !names.some((other) => /^(journals|effects|histories)$/.test(other))) return undefined;
  const damage: string[] = [];
  const state = name && (await unlessDamaged(getJson<RunState>(store, runKey(run, name)), damage));
  if (state) return state;
  // If it is gone, a newer one has most likely come since the listing.
  if (damage.length === 0 && (name || tries > 1)) return latestState(store, run, tries - 1);
  throw new DamagedError(
    `The state of run ${run} in ${store.location} is ${name ? 'damaged' : 'missing'}. \`muster resume ${run}\` restores it, if Temporal still has the run.`,
  );
}

function isState(name: string): boolean {
  return /^state\b.*\.json$/.test(name);
}

export async function stateKeys(store: Store, run: string): Promise<string[]> {
  const names = await store.list(`runs/${run}`);
  return names.filter(isState).map((name) => runKey(run, name));
}

/** Progress is only for show, so it is neither synced nor missed. */
export function writeProgress(store: Store, run: string, progress: Progress): Promise<void> {
  return store.put(runKey(run, 'progress.json'), checksummed(progress), { durable: false });
}

export function readProgress(store: Store, run: string): Promise<Progress | undefined> {
  return getJson<Progress>(store, runKey(run, 'progress.json')).catch(() => undefined);
}
