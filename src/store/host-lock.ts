import { rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Manifest } from '../contracts/manifest.ts';
import { type Lock, leaveMark, lockHolder, type ProcessId, sweepMarks, tryLock } from './lock.ts';

type Hosted = Pick<Manifest, 'nonce' | 'parent'>;
type Home = { home: string };

/** A launcher that lives on after it has failed, as the console would, is believed for this long. */
const MAX_START_MS = 120_000;

/** The host's lock and log are here. A campaign's host serves all its runs. */
export function hostFolder({ home }: Home, { nonce, parent }: Hosted): string {
  return join(home, 'hosts', parent?.nonce ?? nonce);
}

export async function lockForHosting(storage: Home, run: Hosted): Promise<Lock | undefined> {
  const lock = await tryLock(join(hostFolder(storage, run), 'lock'));
  if (lock) await rm(startingFolder(storage, run), { recursive: true, force: true });
  return lock;
}

export function hostOf(storage: Home, run: Hosted): Promise<ProcessId | undefined> {
  return lockHolder(join(hostFolder(storage, run), 'lock'));
}

/** Says that this process is about to get a new run its first host. */
export async function markStarting(storage: Home, run: Hosted): Promise<void> {
  await leaveMark(startingFolder(storage, run));
}

export async function isStarting(storage: Home, run: Hosted): Promise<boolean> {
  const folder = startingFolder(storage, run);
  const marked = await stat(folder).catch(() => undefined);
  return marked !== undefined && Date.now() - marked.mtimeMs < MAX_START_MS && (await sweepMarks(folder)).length > 0;
}

function startingFolder(storage: Home, run: Hosted): string {
  return join(hostFolder(storage, run), 'starting');
}
