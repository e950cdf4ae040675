// A lock is a folder with one empty file, named after the process that holds it. Two facts make that safe without a
// timeout: a folder can be renamed only onto an empty one, and a dead holder's file has a name that nobody uses again.

import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode } from '../contracts/errors.ts';

const POLL_MS = 100;

export interface Lock {
  release(): Promise<void>;
}

/** Names one process of this machine, even after its pid is given to another. */
export interface ProcessId {
  pid: number;
  birth: string;
}

/** Takes the lock, unless a live process (this one included) holds it. */
export async function tryLock(path: string): Promise<Lock | undefined> {
  while ((await sweepMarks(path)).length === 0) {
    const draft = join(dirname(path), `.${basename(path)}-${nonce()}`);
    try {
      const mark = join(path, basename(await leaveMark(draft)));
      await removeIfEmpty(path); // Windows cannot rename onto any folder.
      if (await renameUnlessTaken(draft, path)) return { release: () => release(mark) };
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
  return undefined;
}

export async function waitForLock(path: string, signal?: AbortSignal): Promise<Lock> {
  for (; ; await sleep(POLL_MS, undefined, { signal })) {
    const lock = await tryLock(path);
    if (lock) return lock;
  }
}

export async function lockHolder(path: string): Promise<ProcessId | undefined> {
  return (await sweepMarks(path))[0];
}

/** Leaves a file in a folder that counts for as long as this process lives, and returns its path. */
export async function leaveMark(folder: string): Promise<string> {
  const mark = join(folder, `${process.pid}.${await birthOf(process.pid)}.${nonce()}`);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(mark, '');
  return mark;
}

/** The live processes with a mark in a folder. All else in it is removed. */
export async function sweepMarks(folder: string): Promise<ProcessId[]> {
  const live: ProcessId[] = [];
  for (const name of await readdir(folder).catch(ignoring([], 'ENOENT', 'ENOTDIR'))) {
    const [, pid, birth] = /^([1-9]\d*)\.([\w-]+)\.\w+$/.exec(name) ?? [];
    const owner = birth && { pid: Number(pid), birth };
    if (owner && (await isAlive(owner))) live.push(owner);
    else await rm(join(folder, name), { force: true });
  }
  return live;
}

export async function isAlive({ pid, birth }: ProcessId): Promise<boolean> {
  return (await birthOf(pid)) === birth;
}

/** When a process began, in a form fit for a file name. Undefined if it is gone or a zombie. */
export async function birthOf(pid: number): Promise<string | undefined> {
  if (process.platform === 'linux') return birthFromProc(pid);
  if (!pidExists(pid)) return undefined;
  // Windows has no cheap way to ask, so there a reused pid keeps a lock until that process ends too.
  return process.platform === 'win32' ? 'unknown' : birthFromPs(pid);
}

async function birthFromProc(pid: number): Promise<string | undefined> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8').catch(ignoring('', 'ENOENT', 'ESRCH'));
  // The program's name comes in brackets and may hold anything, so fields are counted from its end.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, ticksSinceBoot] = [fields[0], fields[19]];
  if (!ticksSinceBoot || state === 'Z' || state === 'X') return undefined;
  const boot = await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(ignoring('', 'ENOENT'));
  return `${boot.slice(0, 8)}-${ticksSinceBoot}`;
}

async function birthFromPs(pid: number): Promise<string | undefined> {
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  const { stdout } = await promisify(execFile)('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', `${pid}`], {
    env,
  }).catch(ignoring({ stdout: '' }, '1'));
  const [state, ...started] = stdout.trim().split(/[\s:]+/);
  return !state || state.startsWith('Z') ? undefined : started.join('-');
}

export function pidExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, 'EPERM');
  }
}

function renameUnlessTaken(draft: string, path: string): Promise<boolean> {
  const taken = process.platform === 'win32' ? ['EPERM', 'EEXIST'] : ['ENOTEMPTY', 'EEXIST'];
  return rename(draft, path).then(() => true, ignoring(false, ...taken));
}

async function release(mark: string): Promise<void> {
  await rm(mark, { force: true });
  await removeIfEmpty(dirname(mark));
}

function removeIfEmpty(folder: string): Promise<void> {
  return rmdir(folder).catch(ignoring(undefined, 'ENOENT', 'ENOTEMPTY', 'EEXIST'));
}

function nonce(): string {
  return randomBytes(6).toString('hex');
}

function ignoring<T>(fallback: T, ...codes: string[]): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, ...codes)) return fallback;
    throw error;
  };
}
