import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasCode } from '../../contracts/errors.ts';
import { birthOf, isAlive, type ProcessId } from '../../store/lock.ts';
import { addressOf, readRecord, type ServerFiles, type ServerRecord, writeRecord } from './state.ts';

const START_ATTEMPTS = 3;
const START_TIMEOUT_MS = 60_000;
const STOP_GRACE_MS = 1500;
const POLL_MS = 15;
const RETENTION_DAYS = 365;
const UNLIMITED = 100_000;
/** The log line comes a whole second before the banner, which serves in case its wording changes. */
const SERVING = /Starting to serve on frontend listener|^(Temporal )?Server: /m;

/** Its heap is small, so by default it spends much of its time collecting it. */
const GO_SETTINGS = { GOGC: '400', GOMEMLIMIT: '512MiB' };

const dynamicConfig = {
  // By default, a hundred agents that end during one workflow task make it fail, and the run be replayed.
  'history.maximumBufferedEventsBatch': 5000,
  // A run continues as new by its own limit soon enough.
  'limit.historyCount.suggestContinueAsNew': 10_000,
  'system.enableActivityEagerExecution': true,
  // A run has one host. More partitions only make a task wait while it is forwarded to the one being polled.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  // Rate limits protect tenants from each other, and here there is one.
  'frontend.rps': UNLIMITED,
  'frontend.namespaceRPS': UNLIMITED,
  'frontend.namespaceRPS.visibility': UNLIMITED,
  'frontend.namespaceCount': UNLIMITED,
  'frontend.persistenceMaxQPS': UNLIMITED,
  'history.rps': UNLIMITED,
  'history.persistenceMaxQPS': UNLIMITED,
  'history.transferProcessorMaxPollRPS': 200,
  'history.timerProcessorMaxPollRPS': 200,
  'history.visibilityProcessorMaxPollRPS': 200,
  'matching.rps': UNLIMITED,
  'matching.persistenceMaxQPS': UNLIMITED,
  // `resume` may start a run's next execution within a second of its last.
  'history.enableWorkflowIdReuseStartTimeValidation': false,
  'frontend.enableServerVersionCheck': false,
};

/** Starts the server, on its last port if that is free. The caller holds the lock and has seen no server alive. */
export async function startServer(files: ServerFiles, binary: string): Promise<ServerRecord> {
  let port = await freePort((await readRecord(files))?.port);
  for (let attempt = 1; ; attempt++) {
    await discardUnfinishedDatabase(files);
    const server = await launch(files, binary, port);
    if (server && (await bringUp(files, binary, server))) return { ...server, serving: true };
    // Any of the server's ports can be taken between being chosen and being bound.
    const log = await readFile(files.log, 'utf8');
    if (attempt === START_ATTEMPTS || !/address already in use|can't set .*port|only one usage/i.test(log)) {
      throw new Error('The server did not come up.');
    }
    port = await freePort(port);
  }
}

/** Asks a process to end, insists if it lingers, and waits until it is gone. */
export async function stopProcess(id: ProcessId): Promise<void> {
  const patienceEnds = performance.now() + STOP_GRACE_MS;
  if (await isAlive(id)) signal(id, 'SIGTERM');
  while (await isAlive(id)) {
    if (performance.now() > patienceEnds) signal(id, 'SIGKILL');
    await sleep(POLL_MS);
  }
}

/** The server sets up only a database that does not exist, so one that was cut short would never work. */
async function discardUnfinishedDatabase(files: ServerFiles): Promise<void> {
  if (existsSync(files.database) && !existsSync(files.unfinished)) return;
  await writeFile(files.unfinished, '', { flush: true });
  for (const suffix of ['', '-wal', '-shm', '-journal']) await rm(files.database + suffix, { force: true });
}

async function launch(files: ServerFiles, binary: string, port: number): Promise<ServerRecord | undefined> {
  const child = spawnGated(files, binary, [
    ...['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', `${port}`, '--log-level', 'info'],
    // A relative name, because the server puts it into a URL unescaped.
    ...['--db-filename', basename(files.database), '--sqlite-pragma', 'journal_mode=WAL'],
    ...Object.entries(dynamicConfig).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
  ]);
  await once(child, 'spawn');
  const birth = child.pid && (await birthOf(child.pid));
  if (!child.pid || !birth) return undefined;
  const server = { pid: child.pid, birth, port, serving: false };
  await writeRecord(files, server);
  child.stdin?.end('\n');
  return server;
}

/**
 * The program starts only once it is sent a line. If we die before we have recorded its pid, it never starts, so no
 * server can have the database open without the next supervisor knowing.
 */
function spawnGated(files: ServerFiles, binary: string, args: string[]): ChildProcess {
  const gate = process.platform === 'win32' ? [] : ['/bin/sh', '-c', 'read -r _ && exec "$@"', 'temporal'];
  const [command = binary, ...rest] = [...gate, binary, ...args];
  const log = openSync(files.log, 'w');
  const env = { ...process.env, ...GO_SETTINGS };
  const child = spawn(command, rest, { cwd: files.folder, env, stdio: ['pipe', log, log], windowsHide: true });
  closeSync(log);
  child.stdin?.on('error', () => {}); // Its death is noticed by its pid.
  return child;
}

/** Ends with the server recorded as serving, or stopped. */
async function bringUp(files: ServerFiles, binary: string, server: ServerRecord): Promise<boolean> {
  let serving = false;
  try {
    if (!(await comesUp(files, server))) return false;
    if (existsSync(files.unfinished)) await finishDatabase(files, binary, server);
    await writeRecord(files, { ...server, serving: true });
    serving = true;
    return true;
  } finally {
    if (!serving) await stopProcess(server);
  }
}

/** Goes by the server's own log, since an open port could be someone else's. */
async function comesUp(files: ServerFiles, server: ServerRecord): Promise<boolean> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (performance.now() < deadline && (await isAlive(server))) {
    if (SERVING.test(await readFile(files.log, 'utf8'))) return true;
    await sleep(POLL_MS);
  }
  return false;
}

async function finishDatabase(files: ServerFiles, binary: string, server: ServerRecord): Promise<void> {
  const update = ['operator', 'namespace', 'update', '--address', addressOf(server), '--namespace', 'default'];
  await promisify(execFile)(binary, [...update, '--retention', `${RETENTION_DAYS * 24}h`], {
    timeout: START_TIMEOUT_MS,
    windowsHide: true,
  });
  await rm(files.unfinished);
  // On a journalling file system, flushing this makes the removal durable too.
  await writeFile(files.maker, binary, { flush: true });
}

async function freePort(wanted = 0): Promise<number> {
  // A killed server's threads let go of its port a moment after its pid is gone.
  for (let tries = wanted ? 10 : 0; tries > 0; tries--) {
    if (await probePort(wanted).catch(() => 0)) return wanted;
    await sleep(50);
  }
  return probePort(0);
}

async function probePort(port: number): Promise<number> {
  const probe = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
  await once(probe, 'listening');
  const bound = (probe.address() as AddressInfo).port;
  await once(probe.close(), 'close');
  return bound;
}

function signal({ pid }: ProcessId, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}
