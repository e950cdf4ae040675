import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { UsageError } from '../../src/contracts/errors.ts';
import { connectTemporal, usesCluster } from '../../src/runtime/temporal/connect.ts';
import { embeddedStatus, stopEmbedded } from '../../src/runtime/temporal/embedded.ts';
import { serverFiles } from '../../src/runtime/temporal/state.ts';
import { connectWorker } from '../../src/runtime/temporal/worker-connection.ts';
import { birthOf, lockHolder } from '../../src/store/lock.ts';
import { startTemporal } from '../support/temporal.ts';

const built = new URL('../../dist/src/runtime/temporal/embedded.js', import.meta.url).href;
const temporalBin = process.env.MUSTER_TEMPORAL_BIN;
const notify = () => {};
let folder: string;
let home: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'muster-temporal-'));
  home = join(folder, 'my home? #1 100%');
});
afterEach(async () => {
  await stopEmbedded(home);
  await rm(folder, { recursive: true, force: true });
});

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const ends = (pid) => eventually(async () => expect(await birthOf(pid)).toBeUndefined());
const supervisorPid = async () => (await lockHolder(serverFiles(home).lock))?.pid;
const startRun = ({ client }) => client.workflow.start('audit', { taskQueue: 'queue', workflowId: 'run' });
const statusOfRun = async ({ client }) => (await client.workflow.getHandle('run').describe()).status.name;

async function connect(env = {}, bin = temporalBin) {
  const temporal = await connectTemporal({ home, temporalBin: bin }, { notify, env });
  onTestFinished(() => temporal.close());
  return temporal;
}

/** A command in a process group of its own, which uses the server until it is killed. */
async function command(idleMs) {
  const script = `
    const { useEmbedded } = await import('${built}');
    const use = await useEmbedded(${JSON.stringify({ home, temporalBin })}, () => {}, ${idleMs});
    console.log(await use.address());
    setInterval(() => {}, 1000);`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', script], { detached: true });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, address: String((await once(child.stdout, 'data'))[0]).trim() };
}

async function listen(port = 0) {
  const server = createServer((socket) => socket.destroy()).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return server;
}

async function wrapBinary(script) {
  const path = join(folder, 'temporal');
  await writeFile(path, `#!/bin/sh\n${script}\nexec '${temporalBin}' "$@"\n`, { mode: 0o755 });
  return path;
}

describe('the embedded server', () => {
  test('keeps runs for long and across a stop, even if its port is then taken', async () => {
    expect(await stopEmbedded(home)).toBe(false);
    expect(existsSync(home)).toBe(false);
    const first = await connect();
    await startRun(first);
    const { config } = await first.client.workflowService.describeNamespace({ namespace: first.namespace });
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(365 * 86_400);
    expect(existsSync(`${serverFiles(home).database}-wal`)).toBe(true);
    const { address, users } = await embeddedStatus(home);
    expect(users).toEqual([process.pid]);

    expect(await stopEmbedded(home)).toBe(true);
    expect([await embeddedStatus(home), await supervisorPid()]).toEqual([undefined, undefined]);
    // A killed server's threads let go of its port a moment after its pid is gone.
    await eventually(() => listen(Number(address.split(':')[1])));
    const second = await connect();
    expect(second.connectionOptions.address).not.toBe(address);
    expect(await statusOfRun(second)).toBe('RUNNING');
  });

  test('is shared by eight commands that start at once, outlives them, and stops when idle', async () => {
    const commands = await Promise.all(Array.from({ length: 8 }, () => command(300)));
    const { address, pid, users } = await embeddedStatus(home);
    expect(commands.map((each) => each.address)).toEqual(Array(8).fill(address));
    expect(users).toHaveLength(8);

    const last = await connect();
    for (const [index, { child }] of commands.entries()) process.kill(-child.pid, index % 2 ? 'SIGINT' : 'SIGKILL');
    await Promise.all(commands.map(({ child }) => ends(child.pid)));
    await startRun(last);
    expect(await embeddedStatus(home)).toMatchObject({ pid, users: [process.pid] });

    const supervisor = await supervisorPid();
    await last.close();
    await Promise.all([ends(pid), ends(supervisor)]);
  });

  test('recovers under a live user from the death of the server, the supervisor, or both', async () => {
    const temporal = await connect();
    await startRun(temporal);
    const { address } = temporal.connectionOptions;
    const replaced = async (pid) => {
      await ends(pid);
      await eventually(async () => expect(await statusOfRun(temporal)).toBe('RUNNING'));
      expect((await embeddedStatus(home)).address).toBe(address);
      return (await embeddedStatus(home)).pid;
    };

    const first = (await embeddedStatus(home)).pid;
    process.kill(first, 'SIGKILL');
    await ends(first);
    await (await connectWorker({ address })).close();
    const second = await replaced(first);

    const supervisor = await supervisorPid();
    await (await connect()).close(); // Waits until the new server is on record.
    process.kill(supervisor, 'SIGKILL');
    await eventually(async () => expect([undefined, supervisor]).not.toContain(await supervisorPid()));
    await (await connect()).close();
    expect((await embeddedStatus(home)).pid).toBe(second);

    process.kill(await supervisorPid(), 'SIGKILL');
    process.kill(second, 'SIGKILL');
    const third = await replaced(second);

    const lastSupervisor = await supervisorPid();
    await rm(home, { recursive: true, maxRetries: 3 });
    await Promise.all([ends(third), ends(lastSupervisor)]);
    expect(existsSync(home)).toBe(false);
  });

  test('gets over a half-made database and a port lost at the last moment, and sees no key', async () => {
    const files = serverFiles(home);
    await mkdir(files.folder, { recursive: true });
    await Promise.all([files.unfinished, files.database, files.record].map((path) => writeFile(path, '')));
    const taken = (await listen()).address().port;
    vi.stubEnv('OPENAI_API_KEY', 'sk-test');
    onTestFinished(() => void vi.unstubAllEnvs());
    const bin = await wrapBinary(
      `if [ ! -e '${folder}/env' ]; then env > '${folder}/env'; set -- "$@" --port ${taken}; fi`,
    );
    const temporal = await connect({}, bin);
    await startRun(temporal);
    expect(await statusOfRun(temporal)).toBe('RUNNING');
    expect(await readFile(join(folder, 'env'), 'utf8')).not.toContain('sk-test');
  });

  test('a damaged database is named as the cause, and left as it is', async () => {
    const files = serverFiles(home);
    const junk = 'not a database\n'.repeat(100);
    await mkdir(files.folder, { recursive: true });
    await writeFile(files.database, junk);
    const error = await connect().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(/did not start: .*not a database.*\nSee .*server\.log/);
    expect(await readFile(files.database, 'utf8')).toBe(junk);
  });

  test('a home that cannot be written is a usage error', async () => {
    await writeFile(home, '');
    await expect(connect()).rejects.toThrow(/Cannot write to .*MUSTER_HOME/);
  });
});

describe('a cluster', () => {
  test('is chosen only by a standard variable that has a value', () => {
    expect(usesCluster({ TEMPORAL_ADDRESS: '127.0.0.1:1' })).toBe(true);
    expect(usesCluster({ TEMPORAL_PROFILE: 'work' })).toBe(true);
    expect(usesCluster({ TEMPORAL_ADDRESS: '', TEMPORAL_DEBUG: '1', XDG_CONFIG_HOME: folder })).toBe(false);
    expect(usesCluster(process.env)).toBe(false);
  });

  test('is used as the environment or a profile says, and a wrong setting is named', async () => {
    const cluster = await startTemporal();
    onTestFinished(cluster.stop);
    const direct = await connect({ TEMPORAL_ADDRESS: cluster.address });
    expect(direct).toMatchObject({ embedded: false, namespace: 'default' });
    await startRun(direct);

    const file = join(folder, 'temporal.toml');
    const profile = `address = "${cluster.address}"\nnamespace = "temporal-system"\napi_key = "key"\ntls.disabled = true`;
    await writeFile(file, `[profile.work]\n${profile}\n`);
    const named = await connect({ TEMPORAL_CONFIG_FILE: file, TEMPORAL_PROFILE: 'work' });
    expect(named.client.options.namespace).toBe('temporal-system');
    expect(named.connectionOptions).toMatchObject({ address: cluster.address, apiKey: 'key', tls: false });
    expect(existsSync(home)).toBe(false);

    await expect(connect({ TEMPORAL_CONFIG_FILE: file, TEMPORAL_PROFILE: 'wrok' })).rejects.toThrow(/'wrok' not found/);
    await expect(connect({ TEMPORAL_ADDRESS: cluster.address, TEMPORAL_NAMESPACE: 'nope' })).rejects.toThrow(
      /nope is not found.*\nCheck TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE/,
    );
  });

  test('that cannot be reached is a usage error', async () => {
    const address = `127.0.0.1:${(await listen()).address().port}`;
    const error = await connect({ TEMPORAL_ADDRESS: address }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(address);
    expect(error.message).toContain('unset it to use the embedded server');
    await expect(connectWorker({ address }, 0)).rejects.toThrow(`Temporal at ${address} does not answer`);
  });
});
