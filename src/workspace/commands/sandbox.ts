import { existsSync, realpathSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { CommandResult } from '../../contracts/changes.ts';
import { isWithin } from '../within.ts';
import { commandEnvironment } from './environment.ts';
import { bubblewrapRemedy } from './sandbox-remedy.ts';
import { NEEDS_WSL, runShell, type Wrapper } from './shell.ts';
import { outermost, readablePaths } from './toolchains.ts';

const PROBE_TIMEOUT_MS = 20_000;
const MAX_CAUSE_CHARS = 400;
/** Node reads OpenSSL's settings only when it runs a program, and not for `--version`. */
const TOOLCHAIN_PROBES = {
  node: '-e 0',
  python3: '-c pass',
  go: 'version',
  cargo: '--version',
  java: '-version',
  ruby: '-e 0',
  git: 'version',
};
const WITHOUT = 'Or pass --no-sandbox to let code that a model wrote run with your own rights.';
const MACOS_SYSTEM = ['/System', '/Library/Developer', '/Library/Apple', '/Library/Java', '/Applications/Xcode.app'];

/** What one command may touch. */
export interface Cell {
  tree: string;
  /** The command's own temporary folder. */
  scratch: string;
  /** Where the tree appears, in a sandbox that mounts. */
  mountPoint: string;
  /** Where the command starts, from the top of the tree. */
  prefix?: string;
  /** The folders of git objects that the tree's repositories borrow from. They can only be read. */
  objects?: string[];
  /** Read-only folders to mount in the tree, each with the folders in it that stay writable. */
  mounts: { source: string; path: string; writable: string[] }[];
  /** They take the place of the user's own. Only `setup` can write to them. */
  caches?: Cache[];
}

/** A package manager's folder outside the tree: where it lies, and where a command finds it. */
export interface Cache {
  source: string;
  path: string;
}

/** What `setup` has beyond other commands, beside the network. Only bubblewrap can give it. */
interface SetupAccess {
  /** More paths to read. */
  settings: string[];
  /** The folders that stand for the home and /tmp, since downloads may not fit in memory. */
  home: string;
  temporary: string;
}

export interface Sandbox {
  name: string;
  /** Whether it can show a folder in another place. */
  mounts: boolean;
  wrap(cell: Cell): Wrapper;
}

/** Runs a command in the platform's sandbox, since one that is installed may still be forbidden to work. */
export async function findSandbox(): Promise<{ name: string } | { problem: string }> {
  if (process.platform === 'win32') return { problem: NEEDS_WSL };
  if (process.platform !== 'linux' && process.platform !== 'darwin') {
    return { problem: `Muster has no sandbox for ${process.platform}. Run it on Linux, macOS or WSL 2. ${WITHOUT}` };
  }
  const sandbox = sandboxFor(commandEnvironment(undefined), []);
  const { name } = sandbox;
  const { status, output } = await probe('true', sandbox);
  if (status === 'passed') return { name };
  const isLinux = process.platform === 'linux';
  if (status === 'not_run') {
    const install = isLinux ? ', as with `sudo apt-get install bubblewrap`' : '';
    return {
      problem: `The sandbox needs ${name}, which is not on the PATH. Install that package${install}. ${WITHOUT}`,
    };
  }
  const remedy = isLinux
    ? bubblewrapRemedy(realpathSync(hostProgram('bwrap')), process.env)
    : 'Run Muster outside any other sandbox.';
  return { problem: `The sandbox (${name}) does not work here: ${causeIn(output)}.\n${remedy}\n${WITHOUT}` };
}

/** Starts each toolchain of this machine in the sandbox. One that fails outside it too is not the sandbox's concern. */
export async function probeToolchains(): Promise<{ program: string; failure?: string }[]> {
  const sandbox = sandboxFor(commandEnvironment(undefined), []);
  const installed = Object.entries(TOOLCHAIN_PROBES).filter(([program]) => existsSync(hostProgram(program)));
  const results = installed.map(async ([program, args]) => {
    const { status, output } = await probe(`${program} ${args}`, sandbox);
    if (status === 'passed') return [{ program }];
    return (await probe(`${program} ${args}`)).status === 'passed' ? [{ program, failure: causeIn(output) }] : [];
  });
  return (await Promise.all(results)).flat();
}

async function probe(command: string, sandbox?: Sandbox): Promise<CommandResult> {
  const tree = await realpath(await mkdtemp(join(tmpdir(), 'muster-sandbox-')));
  try {
    const wrapper = sandbox?.wrap({ tree, scratch: tree, mountPoint: tree, mounts: [] });
    const env = { ...commandEnvironment(undefined), TMPDIR: tree };
    const { signal } = new AbortController();
    return await runShell(command, { cwd: tree, env, timeoutMs: PROBE_TIMEOUT_MS, signal, wrapper });
  } finally {
    await rm(tree, { recursive: true, force: true });
  }
}

/** Node names the file that it could not read only in its second line. */
function causeIn(output: string): string {
  const lines = output.trim().split('\n', 2);
  return lines.join(' ').slice(0, MAX_CAUSE_CHARS).replace(/\.$/, '') || 'it did not answer';
}

/** The `hidden` folders stay out of sight even where they lie within a system folder or a toolchain. */
export function sandboxFor(env: Record<string, string>, hidden: string[], setup?: SetupAccess): Sandbox {
  const secret = hidden.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const readable = outermost([...readablePaths(env), ...(setup?.settings ?? [])]).filter(
    (path) => !secret.some((folder) => isWithin(path, folder)),
  );
  if (process.platform === 'darwin') {
    return { name: 'sandbox-exec', mounts: false, wrap: (cell) => seatbelt(cell, readable, secret) };
  }
  const home = env.HOME ?? homedir();
  const isExposed = (folder: string) => readable.some((path) => isWithin(folder, path));
  const walls = [
    ...[hostProgram('bwrap'), '--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...['--dev', '/dev', '--proc', '/proc', '--dir', '/var/tmp'],
    ...(setup ? ['--share-net', '--bind', setup.temporary, '/tmp'] : ['--tmpfs', '/tmp']),
    ...(setup && home !== '/' ? ['--bind', setup.home, home] : ['--dir', home]),
    ...readable.flatMap((path) => ['--ro-bind-try', path, path]),
    ...[...secret, home].filter(isExposed).flatMap((folder) => ['--tmpfs', folder]),
  ];
  return { name: 'bubblewrap', mounts: true, wrap: (cell) => bubblewrap(cell, walls, setup ? '--bind' : '--ro-bind') };
}

function bubblewrap(cell: Cell, walls: string[], bindCache: string): Wrapper {
  const { tree, mountPoint, mounts, prefix = '', objects = [], caches = [] } = cell;
  const argv = [
    ...walls,
    ...caches.flatMap(({ source, path }) => [bindCache, source, path]),
    ...objects.flatMap((path) => ['--ro-bind', path, path]),
    ...['--bind', tree, mountPoint],
    ...mounts.flatMap(({ source, path, writable }) => [
      ...['--ro-bind', source, join(mountPoint, path)],
      ...writable.flatMap((name) => ['--tmpfs', join(mountPoint, path, name)]),
    ]),
    ...['--setenv', 'TMPDIR', '/tmp', '--chdir', resolve(mountPoint, prefix), '--'],
  ];
  return { argv, containsProcesses: true };
}

/** Never by the playbook's PATH, which may lead into the tree. */
function hostProgram(name: string): string {
  const paths = (commandEnvironment(undefined).PATH ?? '').split(delimiter).map((folder) => join(folder, name));
  return paths.find((path) => existsSync(path)) ?? join('/', name);
}

/** macOS has no private loopback, so there a command can reach the machine's other local ports. */
function seatbelt({ tree, scratch, objects = [] }: Cell, readable: string[], hidden: string[]): Wrapper {
  const under = (paths: string[]) => paths.map((path) => `(subpath ${JSON.stringify(path)})`).join(' ');
  const system = [...MACOS_SYSTEM, '/private/var/db/timezone', '/private/var/select', '/dev'];
  const profile = [
    '(version 1) (deny default)',
    '(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)',
    '(allow signal process-info* (target same-sandbox))',
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
    `(allow file-read* (literal "/") ${under([...system, ...readable.map((path) => realpathSync(path))])})`,
    hidden.length > 0 ? `(deny file-read-data ${under(hidden)})` : '',
    objects.length > 0 ? `(allow file-read* file-read-data ${under(objects)})` : '',
    `(allow file-read* file-read-data file-write* (literal "/dev/null") ${under([tree, scratch, '/dev/fd'])})`,
    '(allow network-bind network-inbound (local ip "localhost:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
  ];
  return { argv: ['/usr/bin/sandbox-exec', '-p', profile.join('\n')], containsProcesses: false };
}
