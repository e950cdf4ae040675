// A snapshot lives in the store as a git pack. The bare repository made from it is a cache that may be deleted.
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { hasCode } from '../../contracts/errors.ts';
import type { SnapshotRef } from '../../contracts/snapshot.ts';
import { shortHash } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import { GitError, git, requireGit } from '../git/git.ts';
import { loadPack } from './pack-parts.ts';

export interface Storage {
  home: string;
  store: Store;
}

type Contents = Pick<SnapshotRef, 'tree' | 'clone' | 'origin' | 'isOnlyRead'>;

export function cacheFolder(home: string): string {
  return resolve(home, 'snapshots');
}

/** Has `fill` put a tree in a fresh repository, and makes that the tree's cache. */
export async function buildCache<T extends Contents>(home: string, fill: (gitDir: string) => Promise<T>): Promise<T> {
  const folder = cacheFolder(home);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const draft = await mkdtemp(join(folder, '.draft-'));
  try {
    // Snapshots name their objects by SHA-1, which is not the default of every git.
    await git(['init', '--quiet', '--bare', '--template=', '--object-format=sha1'], { gitDir: draft });
    const result = await fill(draft);
    await rename(draft, cachePath(home, result)).catch((error) => {
      // Whoever came first has put the same content there.
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'EPERM')) throw error;
    });
    return result;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** Returns the cache's path, after rebuilding it if it is missing or broken. */
export async function ensureCache({ home, store }: Storage, ref: SnapshotRef): Promise<string> {
  const { tree, pack } = ref;
  const gitDir = cachePath(home, ref);
  if (await holdsTree(gitDir, tree)) return gitDir;
  await requireGit();
  const rebuild = () =>
    buildCache(home, async (draft) => {
      await git(['index-pack', '--stdin'], { gitDir: draft, input: loadPack(store, pack) });
      return ref;
    });
  await rebuild();
  // A cache is cleared only now, when it cannot be one that another process has just made.
  if (!(await holdsTree(gitDir, tree))) {
    await discard(gitDir);
    await rebuild();
  }
  return gitDir;
}

export async function packIn(gitDir: string): Promise<string> {
  const folder = join(gitDir, 'objects', 'pack');
  const name = (await readdir(folder)).find((each) => each.endsWith('.pack'));
  if (!name) throw new Error(`Git wrote no pack in ${folder}.`);
  return join(folder, name);
}

/** Removes the caches of the earlier snapshots of this one's folder, where they are only read. A reader makes its own again. */
export async function dropEarlierCaches(home: string, ref: SnapshotRef): Promise<void> {
  const folder = cacheFolder(home);
  const earlier = (await readdir(folder)).filter(
    (name) => name.endsWith(readerSuffix(ref)) && !name.startsWith(ref.tree),
  );
  for (const name of earlier) await discard(join(folder, name)).catch(() => {});
}

/** It never lies half removed under its name. */
async function discard(gitDir: string): Promise<void> {
  const bin = await mkdtemp(join(dirname(gitDir), '.broken-'));
  await rename(gitDir, join(bin, 'cache')).catch((error) => {
    if (!hasCode(error, 'ENOENT')) throw error;
  });
  await rm(bin, { recursive: true, force: true });
}

async function holdsTree(gitDir: string, tree: string): Promise<boolean> {
  try {
    await git(['cat-file', '-e', tree], { gitDir });
    return true;
  } catch (error) {
    if (error instanceof GitError) return false;
    throw error;
  }
}

/** Two snapshots of one tree may differ in what else their packs hold. */
function cachePath(home: string, ref: Contents): string {
  const { tree, clone, isOnlyRead } = ref;
  return join(cacheFolder(home), tree + (isOnlyRead ? readerSuffix(ref) : clone ? `-${clone.tree}.git` : '.git'));
}

function readerSuffix({ origin }: Contents): string {
  return `-of-${shortHash(origin.path)}.git`;
}
