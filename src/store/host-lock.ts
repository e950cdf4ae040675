import { join } from 'node:path';
import type { Manifest } from '../contracts/manifest.ts';
import { type Lock, lockHolder, type ProcessId, tryLock } from './lock.ts';

type Hosted = Pick<Manifest, 'nonce' | 'parent'>;

/** The host's lock and log are here. A campaign's host serves all its runs. */
export function hostFolder({ home }: { home: string }, { nonce, parent }: Hosted): string {
  return join(home, 'hosts', parent?.nonce ?? nonce);
}

export function lockForHosting(storage: { home: string }, run: Hosted): Promise<Lock | undefined> {
  return tryLock(join(hostFolder(storage, run), 'lock'));
}

export function hostOf(storage: { home: string }, run: Hosted): Promise<ProcessId | undefined> {
  return lockHolder(join(hostFolder(storage, run), 'lock'));
}
