// What the benchmark and the chaos runs share: folders, repositories and child processes that do not outlive them.

import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildIfStale } from '../../scripts/lib/compile.mjs';
import { installIfStale } from '../../scripts/lib/install.mjs';
import { fail, root, say } from '../../scripts/lib/project.mjs';

export const MUSTER = join(root, 'dist/src/cli/main.js');
export const WORKER = join(root, 'dist/worker.js');

const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

/** Builds Muster, and returns an environment in which it can reach no real model, server or account. */
export async function prepareMuster() {
  await installIfStale({ withTools: true });
  const problems = await buildIfStale();
  if (problems.length > 0) fail(problems.join('\n'));
  const { temporalBinary } = await import('../../dist/src/runtime/temporal/binary.js');
  const { PATH, HOME, TMPDIR, MUSTER_TEMPORAL_BIN: temporalBin } = process.env;
  const binary = await temporalBinary({ home: tmpdir(), temporalBin }, say);
  return { PATH, HOME, TMPDIR, MUSTER_TEMPORAL_BIN: binary, TEMPORAL_CONFIG_FILE: '' };
}

export function startNode(args, env) {
  return start(process.execPath, args, { env });
}

/** `ended` gives the exit status, the signal and the output. */
export function start(command, args, options) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  children.add(child);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, ...output }));
  }).finally(() => children.delete(child));
  const isAlive = () => child.exitCode === null && child.signalCode === null;
  const kill = (signal = 'SIGKILL') => {
    child.kill(signal);
    return ended;
  };
  return { child, output, ended, isAlive, kill };
}

/** Returns whether it came true in time. */
export async function until(isMet, timeoutMs = Infinity) {
  for (const deadline = Date.now() + timeoutMs; !(await isMet()); await sleep(10)) {
    if (Date.now() > deadline) return false;
  }
  return true;
}

export function newFolder(purpose) {
  return realpathSync(mkdtempSync(join(tmpdir(), `muster-${purpose}-`)));
}

export function writeFiles(folder, entries) {
  for (const [path, text] of entries) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export function makeRepository(folder, entries) {
  writeFiles(folder, entries);
  git(folder, 'init', '--quiet', '--initial-branch=main');
  git(folder, 'add', '--all');
  git(folder, '-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Add the files');
  return folder;
}

export function git(folder, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function call(name, args = {}) {
  return { calls: [{ name, arguments: args }] };
}
