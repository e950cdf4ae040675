// A detached program, `supervisor.js HOME BINARY IDLE_MS`, that keeps one server running for as long as it is used.

import { appendFile, stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../contracts/errors.ts';
import { isAlive, lockHolder, sweepMarks, tryLock } from '../../store/lock.ts';
import { startServer, stopProcess } from './server.ts';
import { readRecord, type ServerRecord, serverFiles, writeRecord } from './state.ts';

const POLL_MS = 250;

const [home = '', binary = '', idleMs] = process.argv.slice(2);
const files = serverFiles(home);
let server: ServerRecord | undefined;

// Whatever ends this process frees the lock, so it is never released.
if (await tryLock(files.lock)) await supervise().catch(fail);
if (server) await stopProcess(server);
process.exit();

async function supervise(): Promise<void> {
  const asked = new AbortController();
  process.once('SIGTERM', () => asked.abort());
  server = (await adopt()) ?? (await startServer(files, binary));
  while (!asked.signal.aborted && (await holdsLock())) {
    if (await isAlive(server)) {
      if (await retires(server)) return;
    } else {
      if (!(await isUsed())) return;
      server = await startServer(files, binary);
    }
    await sleep(POLL_MS, undefined, { signal: asked.signal }).catch(() => {});
  }
}

/** Takes over the server of a supervisor that was killed, so that its users notice nothing. */
async function adopt(): Promise<ServerRecord | undefined> {
  const last = await readRecord(files);
  if (last?.serving && (await isAlive(last))) return last;
  if (last) await stopProcess(last);
  return undefined;
}

/** A user leaves its mark and then reads the record; we write the record and then look for marks. One sees the other. */
async function retires(current: ServerRecord): Promise<boolean> {
  if ((await isUsed()) || (await msSinceLastUser()) < Number(idleMs)) return false;
  await writeRecord(files, { ...current, serving: false });
  if (!(await isUsed())) return true;
  await writeRecord(files, current);
  return false;
}

/** False once the home has been removed. */
async function holdsLock(): Promise<boolean> {
  return (await lockHolder(files.lock))?.pid === process.pid;
}

async function isUsed(): Promise<boolean> {
  return (await sweepMarks(files.users)).length > 0;
}

/** The folder's time changes with every mark, so even a command that came and went between two polls counts. */
async function msSinceLastUser(): Promise<number> {
  const changed = await stat(files.users).catch(() => undefined);
  return changed ? Math.abs(Date.now() - changed.mtimeMs) : Number.POSITIVE_INFINITY;
}

async function fail(error: unknown): Promise<void> {
  process.exitCode = 1;
  await appendFile(files.log, `${messageOf(error)}\n`).catch(() => {}); // The home may be gone.
}
