// The runs that wait on a timer, noted in the home that has hosted them, for its `muster worker` to find.

import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Lock, lockHolder, type ProcessId, tryLock } from '../../store/lock.ts';

type Home = { home: string };

export async function noteWake({ home }: Home, run: string): Promise<void> {
  await mkdir(join(home, 'wakes'), { recursive: true, mode: 0o700 });
  await writeFile(join(home, 'wakes', run), '');
}

export function forgetWake({ home }: Home, run: string): Promise<void> {
  return rm(join(home, 'wakes', run), { force: true });
}

export function runsToWake({ home }: Home): Promise<string[]> {
  return readdir(join(home, 'wakes')).catch(() => []);
}

/** One process at a time serves a home. */
export function lockForWorker({ home }: Home): Promise<Lock | undefined> {
  return tryLock(join(home, 'worker'));
}

export function workerOf({ home }: Home): Promise<ProcessId | undefined> {
  return lockHolder(join(home, 'worker'));
}
