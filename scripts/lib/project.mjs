// These scripts run before anything is installed, so they import only Node's own modules.

import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The last two undo what an outer `npm link` or `npm pack --dry-run` hands down in the environment. */
const INSTALL = [
  ...['ci', '--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund'],
  ...['--no-global', '--no-dry-run'],
];

export function say(line) {
  process.stderr.write(`${line}\n`);
}

export function fail(message) {
  say(message);
  process.exit(2);
}

/** Every file under a folder, relative to it and with forward slashes. */
export function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
    .sort();
}

export function installIfStale() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) fail(`Muster needs Node 20.19 or later, not ${process.version}.`);
  if (isInstalled()) return;
  say('Installing dependencies...');
  // Standard output is kept for the command, which may be asked for JSON.
  const { status } = spawnSync('npm', INSTALL, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  if (status !== 0) fail('`npm ci` failed. Fix what it reports above, then try again.');
}

/** Runs a Node program as if it were this one: same terminal, same signals, same exit status. */
export function handOver(program, args) {
  const child = spawn(process.execPath, [program, ...args], { cwd: root, stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('exit', (status, signal) => {
    if (!signal) process.exit(status);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

function isInstalled() {
  const changedMs = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // npm writes its own copy of the lock file last, or just before the project's when it changes both.
  const current = changedMs('node_modules/.package-lock.json') + 2000 >= changedMs('package-lock.json');
  return current && existsSync(join(root, 'node_modules/typescript'));
}
