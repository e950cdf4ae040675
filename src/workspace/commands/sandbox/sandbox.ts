import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { isWithin, outermost } from '../../paths.ts';
import { commandEnvironment } from '../environment.ts';
import type { Wrapper } from '../shell.ts';
import { readablePaths } from './toolchains.ts';

const MACOS_SYSTEM = ['/System', '/Library/Developer', '/Library/Apple', '/Library/Java', '/Applications/Xcode.app'];

/** What one command may touch. */
export interface Access {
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
  wrap(access: Access): Wrapper;
}

/** The `hidden` folders stay out of sight even where they lie within a system folder or a toolchain. */
export function sandboxFor(env: Record<string, string>, hidden: string[], setup?: SetupAccess): Sandbox {
  const secret = hidden.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const readable = outermost([...readablePaths(env), ...(setup?.settings ?? [])]).filter(
    (path) => !secret.some((folder) => isWithin(path, folder)),
  );
  if (process.platform === 'darwin') {
    return { name: 'sandbox-exec', mounts: false, wrap: (access) => seatbelt(access, readable, secret) };
  }
  const home = env.HOME ?? homedir();
  const isExposed = (folder: string) => readable.some((path) => isWithin(folder, path));
  const commonArgs = [
    ...[hostProgram('bwrap'), '--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
    ...['--dev', '/dev', '--proc', '/proc', '--dir', '/var/tmp'],
    ...(setup ? ['--share-net', '--bind', setup.temporary, '/tmp'] : ['--tmpfs', '/tmp']),
    ...(setup && home !== '/' ? ['--bind', setup.home, home] : ['--dir', home]),
    ...readable.flatMap((path) => ['--ro-bind-try', path, path]),
    ...[...secret, home].filter(isExposed).flatMap((folder) => ['--tmpfs', folder]),
  ];
  return {
    name: 'bubblewrap',
    mounts: true,
    wrap: (access) => bubblewrap(access, commonArgs, setup ? '--bind' : '--ro-bind'),
  };
}

function bubblewrap(access: Access, commonArgs: string[], bindCache: string): Wrapper {
  const { tree, mountPoint, mounts, prefix = '', objects = [], caches = [] } = access;
  const argv = [
    ...commonArgs,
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
export function hostProgram(name: string): string {
  const paths = (commandEnvironment(undefined).PATH ?? '').split(delimiter).map((folder) => join(folder, name));
  return paths.find((path) => existsSync(path)) ?? join('/', name);
}

/** macOS has no private loopback, so there a command can reach the machine's other local ports. */
function seatbelt({ tree, scratch, objects = [] }: Access, readable: string[], hidden: string[]): Wrapper {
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
