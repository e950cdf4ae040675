// What `setup` made stays where it was made, since installers write that path into their files.
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Access, Cache } from '../sandbox/sandbox.ts';
import type { PreparedClone } from '../worktree/capture-changes.ts';
import { removeAll } from '../worktree/remove.ts';

/** Installed packages, which are large and which tests only read. */
const DEPENDENCIES = /^(?:node_modules|\.?venv|vendor)$/;
const CACHES = ['.cache', '.vite', '.vite-temp', '.vitest', '.tmp'];
/** What setup may have set in `.git` for later commands. */
const GIT_SETTINGS = ['config', 'hooks'];

export interface MadeFiles {
  /** Holds what setup made, and nothing else. */
  tree: string;
  dependencies: string[];
  /** The package caches that it filled, if it ran in the sandbox. */
  caches?: Cache[];
}

/** By paths from the top of the clone. */
export interface Traces {
  /** The outermost files and folders that setup made. */
  made: string[];
  /** The tracked files that it opened, where the file system tells. */
  read: string[];
}

/** Takes the layout's own files out of the tree, so that nothing can run on a stale copy of the code. */
export async function keepOnlyMade({
  clone,
  layout,
  draft,
}: PreparedClone): Promise<{ made: MadeFiles; traces: Traces }> {
  const { worktree, source } = clone;
  const { tree } = worktree;
  const traces: Traces = { made: [], read: [] };
  const [dependencies, folders, spare]: [string[], string[], string[]] = [[], [], []];
  const isCaptured = (path: string) => path.startsWith(source.prefix) && draft.file(path.slice(source.prefix.length));
  await worktree.walk((path, stats) => {
    const name = basename(path);
    if (stats.isDirectory() && layout.folders.has(path)) {
      folders.push(path);
      return true;
    }
    if (path === '.git' && stats.isDirectory()) {
      const others = readdirSync(join(tree, path)).filter((each) => !GIT_SETTINGS.includes(each));
      spare.push(...others.map((each) => join(path, each)));
    } else if (layout.files.has(path) && (worktree.isUntouched(path, stats) || isCaptured(path))) {
      spare.push(path);
      if (worktree.wasRead(path, stats) || !worktree.isUntouched(path, stats)) traces.read.push(path);
    } else if (name === '.git' || name === '__pycache__') spare.push(path);
    else {
      traces.made.push(path);
      if (stats.isDirectory() && DEPENDENCIES.test(name)) dependencies.push(path);
    }
    return false;
  });
  for (const path of spare) await removeAll(join(tree, path));
  for (const folder of folders.reverse()) {
    if (readdirSync(join(tree, folder)).length === 0) rmdirSync(join(tree, folder));
  }
  for (const cache of dependencies.filter(hasCaches).flatMap((path) => CACHES.map((name) => join(tree, path, name)))) {
    if (!lstatSync(cache, { throwIfNoEntry: false })) mkdirSync(cache);
  }
  return { made: { tree, dependencies }, traces };
}

/** Into the `.git` that a command is lent, and never into one that Muster runs git on. */
export function copyGitSettings({ tree }: MadeFiles, into: string): void {
  for (const path of GIT_SETTINGS.map((name) => join('.git', name))) {
    if (existsSync(join(tree, path)))
      cpSync(join(tree, path), join(into, path), { recursive: true, verbatimSymlinks: true });
  }
}

export function mountOf(tree: string, path: string): Access['mounts'][number] {
  const source = join(tree, path);
  const writable = hasCaches(path) ? CACHES.filter((name) => lstatSync(join(source, name)).isDirectory()) : [];
  return { source, path, writable };
}

function hasCaches(path: string): boolean {
  return basename(path) === 'node_modules';
}
