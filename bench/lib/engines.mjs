// How each engine is started, with its server and its state in a fresh folder.

import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { stopEmbedded, useEmbedded } from '../../dist/src/runtime/temporal/embedded.js';
import { readRecord, serverFiles } from '../../dist/src/runtime/temporal/state.js';
import { fail, root, say } from '../../scripts/lib/project.mjs';
import { MUSTER, start, startNode, until } from './programs.mjs';

const BENCH = join(root, 'bench');
const NOBODY = 65_534;
const PLAYBOOK = {
  kind: 'audit',
  name: 'bench',
  files: ['src/**'],
  checks: [{ id: 'eval', severity: 'high', description: 'Input is evaluated.' }],
};

/** Each takes the job, and gives its `program`, the `serverPid` to count with it, and `close`. */
export const engines = {
  Muster: startMuster,
  'promise pool, not durable': (job) => startPeer('pool', job),
  'DBOS on PostgreSQL': async (job) => startPeer('dbos', job, await startPostgres(job)),
  'LangGraph.js on SQLite': (job) => startPeer('langgraph', job, { address: join(job.folder, 'checkpoints.db') }),
  '@temporalio/openai-agents': async (job) => startPeer('temporal', job, await startTemporal(job)),
};

/** It is some ten times slower than the rest, so it gets one short run, and sits the long measures out. */
export const SLOWEST = '@temporalio/openai-agents';

export function chosenEngines(only) {
  const names = Object.keys(engines).filter((name) => only.test(name));
  if (names.some((name) => name !== 'Muster')) installPeers();
  return names;
}

export function startMuster({ folder, repository, atOnce, unitFiles = 1, env }) {
  const playbook = join(folder, 'playbook.yaml');
  const home = join(folder, 'home');
  writeFileSync(playbook, JSON.stringify(PLAYBOOK));
  const muster = (...args) => startNode([MUSTER, ...args], { ...env, MUSTER_HOME: home, MUSTER_MODEL: 'scripted' });
  const limits = ['--unit-files', `${unitFiles}`, '--concurrency', `${atOnce}`, '--budget-tokens', '10000m'];
  const audit = (...more) => muster('audit', repository, '--playbook', playbook, ...limits, ...more);
  return {
    program: audit('--id', 'bench'),
    audit,
    muster,
    home,
    serverPid: () => pidOfTemporal(home),
    close: () => stopEmbedded(home),
  };
}

function installPeers() {
  if (existsSync(join(BENCH, 'node_modules/better-sqlite3/build/Release/better_sqlite3.node'))) return;
  say("Installing the peers, and compiling LangGraph's SQLite driver...");
  const prefix = dirname(dirname(process.execPath));
  const headers = existsSync(join(prefix, 'include/node/node.h')) && { npm_config_nodedir: prefix };
  const env = { ...process.env, ...headers, npm_config_build_from_source: 'true' };
  for (const command of ['ci --no-audit --no-fund', 'rebuild better-sqlite3 --ignore-scripts=false']) {
    const { status } = spawnSync('npm', command.split(' '), { cwd: BENCH, env, stdio: ['ignore', 2, 2] });
    if (status !== 0) fail(`\`npm ${command}\` failed in bench/. Fix what it reports, or pass --only Muster.`);
  }
}

function startPeer(name, { repository, subagents, atOnce, env }, { address, pid, close = () => {} } = {}) {
  const job = JSON.stringify({ repository, subagents, atOnce, server: address });
  const quiet = { OPENAI_API_KEY: 'none', OPENAI_AGENTS_DISABLE_TRACING: '1', LANGSMITH_TRACING: 'false' };
  const program = startNode([join(BENCH, `peers/${name}.mjs`), job], { ...env, ...quiet });
  return { program, serverPid: () => pid, close };
}

/** The same server as Muster's, with the same settings. */
async function startTemporal({ folder, env }) {
  const use = await useEmbedded({ home: folder, temporalBin: env.MUSTER_TEMPORAL_BIN }, say);
  const address = await use.address();
  return { address, pid: await pidOfTemporal(folder), close: () => use.leave().then(() => stopEmbedded(folder)) };
}

async function pidOfTemporal(home) {
  return (await readRecord(serverFiles(home))).pid;
}

/** With its default settings, and on loopback. */
async function startPostgres({ folder }) {
  const data = join(folder, 'postgres');
  mkdirSync(data);
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: data } : {};
  if (user.uid) {
    chmodSync(folder, 0o711);
    chownSync(data, NOBODY, NOBODY);
  }
  execFileSync(postgresProgram('initdb'), ['--no-sync', '-A', 'trust', '-U', 'bench', data], {
    ...user,
    stdio: 'pipe',
  });
  const port = await freePort();
  const server = start(postgresProgram('postgres'), ['-D', data, '-h', '127.0.0.1', '-p', `${port}`, '-k', ''], user);
  if (!(await until(() => server.output.stderr.includes('ready to accept'), 30_000))) fail(server.output.stderr);
  const address = `postgresql://bench@127.0.0.1:${port}/bench`;
  return { address, pid: server.child.pid, close: () => server.kill('SIGINT') };
}

function postgresProgram(name) {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).map((version) => join(debian, version, 'bin')) : [];
  const folder = [...process.env.PATH.split(':'), ...versions].find((each) => existsSync(join(each, 'initdb')));
  return folder ? join(folder, name) : fail('DBOS needs PostgreSQL. Install it, and put initdb on PATH.');
}

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}
