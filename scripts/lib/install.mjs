// This runs before anything is installed, so it imports only Node's own modules.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fail, root, say } from './project.mjs';

/** The last two undo what an outer `npm link` or `npm pack --dry-run` hands down in the environment. */
const FLAGS = [
  ...['--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund', '--no-progress'],
  ...['--no-global', '--no-dry-run'],
];
const modules = join(root, 'node_modules');

/** The tools for testing and linting come only `withTools`. */
export async function installIfStale({ withTools = false } = {}) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) fail(`Muster needs Node 20.19 or later, not ${process.version}.`);
  const hasTools = existsSync(join(modules, 'vitest'));
  if (!isCurrent()) {
    await npm('Installing dependencies, about 450 MB', withTools || hasTools ? ['ci'] : ['ci', '--workspaces=false']);
    removeOtherPlatforms();
  } else if (withTools && !hasTools) await npm('Installing the tools for tests', ['install', '--no-save']);
}

/** Standard output is kept for the command, which may be asked for JSON. */
async function npm(purpose, args) {
  say(`${purpose}. This is done once...`);
  const child = spawn('npm', [...args, ...FLAGS], {
    cwd: root,
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  const { isTTY } = process.stderr;
  const startMs = Date.now();
  function showProgress() {
    const line = `  ${Math.round((Date.now() - startMs) / 1000)} s, packages in place: ${countUnpacked()}`;
    process.stderr.write(isTTY ? `${line}\x1b[K\r` : `${line}\n`);
  }
  const progress = setInterval(showProgress, isTTY ? 1000 : 15_000);
  const [status] = await once(child, 'exit').catch(() => [1]);
  clearInterval(progress);
  if (status !== 0) fail(`\`npm ${args[0]}\` failed. Fix what it reports above, then try again.`);
}

function isCurrent() {
  const changedMs = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  // npm writes its own copy of the lock file last, or just before the project's when it changes both.
  const isNewer = changedMs('node_modules/.package-lock.json') + 2000 >= changedMs('package-lock.json');
  return isNewer && existsSync(join(modules, 'typescript'));
}

/** npm makes all the folders first, and fills them as packages arrive. */
function countUnpacked() {
  const { packages } = createRequire(import.meta.url)('../../package-lock.json');
  return Object.keys(packages).filter((path) => path && existsSync(join(root, path, 'package.json'))).length;
}

/** Temporal's one package holds its native library for every platform, at 30 MB each. */
function removeOtherPlatforms() {
  const releases = join(modules, '@temporalio/core-bridge/releases');
  const processor = { x64: 'x86_64', arm64: 'aarch64' }[process.arch];
  const system = { darwin: 'apple', linux: 'linux', win32: 'windows' }[process.platform];
  for (const name of readdirSync(releases)) {
    if (!name.startsWith(processor) || !name.includes(system)) rmSync(join(releases, name), { recursive: true });
  }
}
