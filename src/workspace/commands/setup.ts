// What `setup` made stays where it was made, since installers write that path into their files. A record names the
// folder once it is whole, so a crash leaves nothing that looks finished.
import { existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { CommandResult } from '../../contracts/changes.ts';
import { FilesystemStore } from '../../store/filesystem.ts';
import { getJson, unlessDamaged } from '../../store/store.ts';
import type { Cell } from './sandbox.ts';
import { type Layout, removeAll, type Worktree } from './worktree.ts';

/** Installed packages, which are large and which tests only read. */
const DEPENDENCIES = /^(?:node_modules|\.?venv|vendor)$/;
const CACHES = ['.cache', '.vite', '.vite-temp', '.vitest', '.tmp'];

export interface Setup {
  result: CommandResult;
  /** Holds what setup made, and nothing else. Absent if there was no setup, or it failed. */
  made?: { tree: string; dependencies: string[] };
}

export async function recallSetup(folder: string, key: string): Promise<Setup | undefined> {
  const records = new FilesystemStore(folder);
  const setup = await unlessDamaged(getJson<Setup>(records, `${key}.json`));
  if (setup && (!setup.made || existsSync(setup.made.tree))) return setup;
  if (!(await records.get(`${key}.json`))) return undefined;
  await records.remove(`${key}.json`);
  return undefined;
}

/** Of two processes that set up at once, both go on with the first one's. */
export async function rememberSetup(folder: string, key: string, setup: Setup): Promise<Setup> {
  const isFirst = await new FilesystemStore(folder).create(`${key}.json`, JSON.stringify(setup));
  return isFirst ? setup : ((await recallSetup(folder, key)) ?? setup);
}

/** Takes the layout's own files out of the tree, so that nothing can run on a stale copy of the code. */
export async function keepOnlyMade(worktree: Worktree, layout: Layout): Promise<NonNullable<Setup['made']>> {
  const { tree } = worktree;
  const dependencies: string[] = [];
  const own: string[] = [];
  await worktree.walk((path, stats) => {
    if (layout.files.has(path) || path === '.git') removeAll(join(tree, path));
    else if (stats.isDirectory() && layout.folders.has(path)) return own.push(path) > 0;
    else if (stats.isDirectory() && DEPENDENCIES.test(basename(path))) dependencies.push(path);
    return false;
  });
  for (const folder of own.reverse()) if (readdirSync(join(tree, folder)).length === 0) rmdirSync(join(tree, folder));
  for (const cache of dependencies.filter(hasCaches).flatMap((path) => CACHES.map((name) => join(tree, path, name)))) {
    if (!lstatSync(cache, { throwIfNoEntry: false })) mkdirSync(cache);
  }
  return { tree, dependencies };
}

export function mountOf(tree: string, path: string): Cell['mounts'][number] {
  const source = join(tree, path);
  const writable = hasCaches(path) ? CACHES.filter((name) => lstatSync(join(source, name)).isDirectory()) : [];
  return { source, path, writable };
}

function hasCaches(path: string): boolean {
  return basename(path) === 'node_modules';
}
