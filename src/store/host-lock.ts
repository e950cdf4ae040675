import { join } from 'node:path';
import type { RunRef } from '../contracts/protocol.ts';
import { type Lock, lockHolder, type ProcessId, tryLock } from './lock.ts';

/** The host's lock and log are here. */
export function hostFolder({ home }: { home: string }, { nonce }: RunRef): string {
  return join(home, 'hosts', nonce);
}

export function lockForHosting(storage: { home: string }, run: RunRef): Promise<Lock | undefined> {
  return tryLock(join(hostFolder(storage, run), 'lock'));
}

export function hostOf(storage: { home: string }, run: RunRef): Promise<ProcessId | undefined> {
  return lockHolder(join(hostFolder(storage, run), 'lock'));
}
