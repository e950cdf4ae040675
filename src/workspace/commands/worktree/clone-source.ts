import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { treeRecord } from '../../git/objects.ts';
import { ensureCache, type Storage } from '../../snapshot/cache.ts';
import type { Snapshot } from '../../source.ts';

export interface TrackedFile {
  mode: string;
  /** For a submodule, its commit. */
  blob: string;
}

export interface SourceRepository {
  /** Where it lies in the clone: empty for the top one, or ending in a slash. */
  folder: string;
  /** The top repository's tree, or a submodule's commit. */
  start: string;
  /** By paths from the top of the clone. */
  files: Map<string, TrackedFile>;
}

/** What all clones of a snapshot start from. */
export interface CloneSource {
  /** The snapshot cache's folder of objects. */
  objects: string;
  /** From the top of the clone to the snapshot's files: empty, or ending in a slash. */
  prefix: string;
  repositories: [top: SourceRepository, ...submodules: SourceRepository[]];
}

export async function cloneSourceOf(storage: Storage, { ref }: Snapshot): Promise<CloneSource> {
  const gitDir = await ensureCache(storage, ref);
  async function list(folder: string, start: string): Promise<SourceRepository> {
    const listed = (await git(['ls-tree', '-r', '-z', start], { gitDir })).toString().split('\0').slice(0, -1);
    const files = listed.map(treeRecord).map(({ name, mode, id }) => [folder + name, { mode, blob: id }] as const);
    return { folder, start, files: new Map(files) };
  }
  const repositories: CloneSource['repositories'] = [await list('', ref.clone?.tree ?? ref.tree)];
  for (const { path, commit } of ref.clone?.submodules ?? []) repositories.push(await list(`${path}/`, commit));
  return { objects: await realpath(join(gitDir, 'objects')), prefix: ref.clone ? ref.origin.prefix : '', repositories };
}

export function idOf({ mode, blob }: TrackedFile): string {
  return `${mode} ${blob}`;
}
