import { type Manifest, staysOnHost, teamWorkflowOf } from '../contracts/manifest.ts';
import { hostQueue } from '../contracts/protocol/run-state.ts';
import { storeIdentity } from '../store/identity.ts';
import type { Store } from '../store/store.ts';

/** Named after the store, so that a worker never takes a run whose files it cannot read. */
export async function fleetQueue(store: Store): Promise<string> {
  return `muster-${(await storeIdentity(store)).id}`;
}

export async function taskQueueOf(manifest: Manifest, store: Store): Promise<string> {
  return teamWorkflowOf(manifest)?.taskQueue ?? (staysOnHost(manifest) ? hostQueue(manifest) : fleetQueue(store));
}
