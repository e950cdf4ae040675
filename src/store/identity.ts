import { randomBytes } from 'node:crypto';
import { checksummed, getJson, type Store, unlessDamaged } from './store.ts';

export interface StoreIdentity {
  /** Names the task queue of the workers that share this store. */
  id: string;
  /** Keys the placeholders of secrets. It stays the same so that journals can be reused, and is never exported. */
  maskKey: string;
}

const [KEY, COPY] = ['identity.json', 'identity-copy.json'];

/** Every run needs it, so it has a copy. If both are lost, a new one costs only reuse, and a restart of a fleet. */
export async function storeIdentity(store: Store): Promise<StoreIdentity> {
  const damage: string[] = [];
  const known = await unlessDamaged(getJson<StoreIdentity>(store, KEY), damage);
  if (known) return known;
  const copy = await unlessDamaged(getJson<StoreIdentity>(store, COPY));
  const identity = checksummed(
    copy ?? { id: randomBytes(4).toString('hex'), maskKey: randomBytes(32).toString('hex') },
  );
  if (damage.length > 0) await store.put(KEY, identity);
  if (damage.length > 0 || (await store.create(KEY, identity))) await store.put(COPY, identity);
  return storeIdentity(store);
}
