// A snapshot lives in the store as a git pack. The bare repository made from it is a cache that may be deleted.
import { mkdir, mkdtemp, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { hasCode } from '../../contracts/errors.ts';
import type { Ref, SnapshotRef } from '../../contracts/snapshot.ts';
import { getArtifact, putArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import { GitError, git, requireGit } from '../git/git.ts';

const PART_BYTES = 32_000_000;

export interface Storage {
  home: string;
  store: Store;
}

type Contents = Pick<SnapshotRef, 'tree' | 'clone'>;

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
    const broken = await mkdtemp(join(dirname(gitDir), '.broken-'));
    await rename(gitDir, join(broken, 'cache')).catch((error) => {
      if (!hasCode(error, 'ENOENT')) throw error;
    });
    await rm(broken, { recursive: true, force: true });
    await rebuild();
  }
  return gitDir;
}

/** Puts the repository's one pack in the store, a part at a time. */
export async function storePack(store: Store, gitDir: string): Promise<Ref[]> {
  const folder = join(gitDir, 'objects', 'pack');
  const name = (await readdir(folder)).find((each) => each.endsWith('.pack'));
  if (!name) throw new Error(`Git wrote no pack in ${folder}.`);
  const pack = await open(join(folder, name));
  try {
    const { size } = await pack.stat();
    const refs: Ref[] = [];
    for (let start = 0; start < size; start += PART_BYTES) {
      const { buffer } = await pack.read({ buffer: Buffer.alloc(Math.min(PART_BYTES, size - start)), position: start });
      refs.push(await putArtifact(store, buffer));
    }
    return refs;
  } finally {
    await pack.close();
  }
}

async function* loadPack(store: Store, parts: Ref[]): AsyncGenerator<Buffer> {
  for (const part of parts) yield await getArtifact(store, part);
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
function cachePath(home: string, { tree, clone }: Contents): string {
  return join(cacheFolder(home), clone ? `${tree}-${clone.tree}.git` : `${tree}.git`);
}
