// This runs before anything is installed, so it imports only Node's own modules.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fail, root, say } from './project.mjs';

/** The last two undo what an outer `npm link` or `npm pack --dry-run` hands down in the environment. */
const INSTALL = [
  ...['ci', '--include=dev', '--include=optional', '--ignore-scripts', '--no-audit', '--no-fund', '--no-progress'],
  ...['--no-global', '--no-dry-run'],
];
const PROGRESS_MS = 5000;
const modules = join(root, 'node_modules');

/** The tools for testing and linting come only `withTools`. */
export async function installIfStale({ withTools = false } = {}) {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) fail(`Muster needs Node 20.19 or later, not ${process.version}.`);
  const hasTools = existsSync(join(modules, 'vitest'));
  if (isCurrent() && (hasTools || !withTools)) return;
  say('Installing dependencies. This is done once, and takes up to a minute...');
  // Standard output is kept for the command, which may be asked for JSON.
  const npm = spawn('npm', withTools || hasTools ? INSTALL : [...INSTALL, '--workspaces=false'], {
    cwd: root,
    stdio: ['ignore', 2, 2],
    shell: process.platform === 'win32',
  });
  const startMs = Date.now();
  const progress = setInterval(
    () => say(`  ${countUnpacked()} packages after ${Math.round((Date.now() - startMs) / 1000)} s`),
    PROGRESS_MS,
  );
  const [status] = await once(npm, 'exit').catch(() => [1]);
  clearInterval(progress);
  if (status !== 0) fail('`npm ci` failed. Fix what it reports above, then try again.');
  removeOtherPlatforms();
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

/** Temporal's one package holds its native library for every system, at 30 MB each. */
function removeOtherPlatforms() {
  const releases = join(modules, '@temporalio/core-bridge/releases');
  const system = { darwin: 'apple', linux: 'linux', win32: 'windows' }[process.platform];
  for (const name of readdirSync(releases).filter((each) => !each.includes(system)))
    rmSync(join(releases, name), { recursive: true });
}
