// How a campaign and its runs find each other.

import { someOf } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { memberRun } from '../contracts/protocol/run-state.ts';
import { findManifest, readManifest } from './runs.ts';
import { type Store, unlessDamaged } from './store.ts';

/** The run that is hosted and steered: its campaign, or else itself. */
export async function rootOf(store: Store, manifest: Manifest): Promise<Manifest> {
  return manifest.parent ? readManifest(store, manifest.parent.run) : manifest;
}

/** Undefined until it has been launched. */
export async function findMember(store: Store, { run, nonce }: Manifest, name: string): Promise<Manifest | undefined> {
  const found = await findManifest(store, memberRun(run, name));
  return found?.parent?.nonce === nonce ? found : undefined;
}

/** A campaign's runs so far, in order, without those that are damaged. Any other run has none. */
export async function membersOf(store: Store, manifest: Manifest): Promise<Manifest[]> {
  const members: Manifest[] = [];
  for (const name of manifest.members ?? []) {
    const found = await unlessDamaged(findMember(store, manifest, name));
    if (found) members.push(found);
  }
  return members;
}

/** In a campaign, `billing/a1` names what the run of billing calls `a1`. Elsewhere an id is the run's own. */
export async function resolveId(store: Store, manifest: Manifest, id: string): Promise<[Manifest, string]> {
  const { run, members } = manifest;
  if (!members) return [manifest, id];
  const [name = '', ...rest] = id.split('/');
  if (rest.length === 0 || !members.includes(name))
    throw new UsageError(
      `In the campaign ${run}, an id starts with its repository, as in ${members[0]}/${rest.join('/') || id}. It has ${someOf(members)}.`,
    );
  const member = await findMember(store, manifest, name);
  if (member) return [member, rest.join('/')];
  throw new UsageError(`The campaign ${run} has no run for ${name}. See \`muster report ${run}\`.`);
}
