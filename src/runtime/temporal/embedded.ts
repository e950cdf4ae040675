// The embedded server as commands see it. Nothing here imports the SDK, which takes half a second.

import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { packageRoot } from '../../contracts/package.ts';
import { isAlive, leaveMark, lockHolder, sweepMarks } from '../../store/lock.ts';
import { temporalBinary } from './binary.ts';
import { stopProcess } from './server.ts';
import { addressOf, type Notify, readRecord, type ServerFiles, serverFiles, type TemporalSettings } from './state.ts';

const IDLE_MS = 60_000;
const READY_TIMEOUT_MS = 90_000;
const POLL_MS = 15;
const WATCH_MS = 2000;

interface EmbeddedUse {
  /** Waits until the server answers. */
  address(): Promise<string>;
  leave(): Promise<void>;
}

interface EmbeddedStatus {
  address: string;
  pid: number;
  /** The pids of the commands that use it. */
  users: number[];
  log: string;
}

/** Keeps the server running until `leave` or the end of this process. Returns as soon as it is on its way. */
export async function useEmbedded(settings: TemporalSettings, notify: Notify, idleMs = IDLE_MS): Promise<EmbeddedUse> {
  const files = serverFiles(settings.home);
  const mark = await leaveMark(files.users).catch((error) => {
    throw new UsageError(`Cannot write to ${files.folder}: ${messageOf(error)}. Set MUSTER_HOME to a writable folder.`);
  });
  let supervisor: ChildProcess | undefined;
  const ensureSupervisor = async () => {
    if (isRunning(supervisor) || (await lockHolder(files.lock))) return;
    supervisor = spawnSupervisor(files, await temporalBinary(settings, notify), idleMs);
  };
  let watch: NodeJS.Timeout | undefined;
  const leave = async () => {
    clearInterval(watch);
    await rm(mark, { force: true });
  };
  const address = async () => {
    for (const deadline = performance.now() + READY_TIMEOUT_MS; performance.now() < deadline; await sleep(POLL_MS)) {
      if (!existsSync(mark)) throw new UsageError('The Temporal server was stopped as it started. Try again.');
      const server = await readRecord(files);
      if (server?.serving && (await isAlive(server))) return addressOf(server);
      if (supervisor?.exitCode) break;
      await ensureSupervisor();
    }
    throw await startFailure(files);
  };

  await ensureSupervisor().catch(async (error) => {
    await leave();
    throw error;
  });
  // Users replace a killed supervisor, unless `muster down` took their mark away. A failure is tried again next time.
  watch = setInterval(() => existsSync(mark) && ensureSupervisor().catch(() => {}), WATCH_MS).unref();
  return { address, leave };
}

export async function embeddedStatus(home: string): Promise<EmbeddedStatus | undefined> {
  const files = serverFiles(home);
  const server = await readRecord(files);
  if (!server || !(await isAlive(server))) return undefined;
  const users = new Set((await sweepMarks(files.users)).map((user) => user.pid));
  return { address: addressOf(server), pid: server.pid, users: [...users], log: files.log };
}

/** Stops the server even if it is in use, and says whether one was running. */
export async function stopEmbedded(home: string): Promise<boolean> {
  const files = serverFiles(home);
  if (!existsSync(files.folder)) return false;
  const wasRunning = (await embeddedStatus(home)) !== undefined;
  await rm(files.users, { recursive: true, force: true, maxRetries: 3 });
  const supervisor = await lockHolder(files.lock);
  const server = await readRecord(files);
  await Promise.all([supervisor && stopProcess(supervisor), server && stopProcess(server)]);
  // A supervisor that had to be killed may have started a server meanwhile.
  const latest = await readRecord(files);
  if (latest && !(await lockHolder(files.lock))) await stopProcess(latest);
  return wasRunning;
}

function spawnSupervisor(files: ServerFiles, binary: string, idleMs: number): ChildProcess {
  const program = join(packageRoot, 'dist/src/runtime/temporal/supervisor.js');
  const { PATH, SystemRoot, LD_LIBRARY_PATH, OPENSSL_CONF } = process.env; // A Node that was moved needs the last two.
  const child = spawn(process.execPath, [program, dirname(files.folder), binary, `${idleMs}`], {
    cwd: packageRoot,
    // It outlives this command, so it gets none of its keys.
    // With this HOME, Temporal reads none of the user's settings.
    env: { PATH, SystemRoot, LD_LIBRARY_PATH, OPENSSL_CONF, HOME: files.folder },
    detached: true,
    stdio: 'ignore',
    windowsHide: true,
  });
  child.on('error', () => {}); // Seen as its exit code.
  child.unref();
  return child;
}

function isRunning(child: ChildProcess | undefined): boolean {
  return child?.exitCode === null && child.signalCode === null;
}

async function startFailure(files: ServerFiles): Promise<UsageError> {
  const log = await readFile(files.log, 'utf8').catch(() => '');
  const lines = log.split('\n').filter((line) => line && !line.includes('level=INFO'));
  const cause = lines.findLast((line) => /error|panic/i.test(line)) ?? lines[0] ?? 'it gave no reason';
  return new UsageError(
    `The embedded Temporal server did not start: ${cause.slice(0, 400)}\n` +
      `See ${files.log}. If its database is damaged, move ${files.folder} away: reports and journals are kept apart ` +
      'from it. To use another Temporal CLI, set MUSTER_TEMPORAL_BIN.',
  );
}
