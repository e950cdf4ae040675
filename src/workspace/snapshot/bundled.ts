import type { Manifest } from '../../contracts/manifest.ts';
import { runKey } from '../../store/runs.ts';
import { getJson } from '../../store/store.ts';
import { fileAt } from '../file-list.ts';
import type { Snapshot } from '../source.ts';
import type { Storage } from './cache.ts';
import { openSnapshot, readListing } from './open.ts';

/** What stands in a bundle for the snapshot: the masked lines of the files that the run cites. */
export type Views = [path: string, lines: readonly string[]][];

export const VIEWS = 'views.json';

/** The file is part of the snapshot, but not of the bundle. */
export class NotInBundle extends Error {
  override readonly name = 'NotInBundle';
}

/** Lends out a run's files: its snapshot, or as much of it as its bundle holds. */
export async function withSource<T>(
  storage: Storage,
  { run, snapshot: ref }: Pick<Manifest, 'run' | 'snapshot'>,
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const views = await getJson<Views>(storage.store, runKey(run, VIEWS));
  if (!views) {
    const snapshot = await openSnapshot(storage, ref);
    return use(snapshot).finally(() => snapshot.close());
  }
  const files = await readListing(storage.store, ref);
  const held = new Map(views);
  const lacking = (path: string) => Promise.reject(new NotInBundle(`${storage.store.location} does not hold ${path}.`));
  async function read(path: string) {
    const lines = held.get(path);
    return lines ? { lines, secrets: [] } : lacking(path);
  }
  const file = (path: string) => fileAt(files, path);
  return use({
    ref,
    files,
    file,
    read,
    bytes: lacking,
    gitDir: '',
    tree: ref.tree,
    masking: ref.masking ?? 1,
    close: async () => {},
  });
}
