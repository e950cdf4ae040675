import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { sum } from '../../contracts/collections.ts';
import { version } from '../../contracts/package.ts';
import type { SnapshotFile, SnapshotRef } from '../../contracts/snapshot.ts';
import { getArtifact, getJsonArtifact } from '../../store/artifacts.ts';
import { storeIdentity } from '../../store/identity.ts';
import type { Store } from '../../store/store.ts';
import { fileAt } from '../file-list.ts';
import { BlobReader } from '../git/blob-reader.ts';
import { PackedText } from '../search/packed-text.ts';
import { type Snapshot, type TextView, viewOf } from '../source.ts';
import { ensureCache, type Storage } from './cache.ts';

const MAX_CACHED_BYTES = 48 * 1024 * 1024;
const LINE_OVERHEAD_BYTES = 40;
const FILE_OVERHEAD_BYTES = 400;

export function readListing(store: Store, ref: SnapshotRef): Promise<SnapshotFile[]> {
  return getJsonArtifact(store, ref.listing);
}

/** Works on any machine that shares the store. */
export async function openSnapshot(storage: Storage, ref: SnapshotRef): Promise<Snapshot> {
  const [gitDir, files, { maskKey }] = await Promise.all([
    ensureCache(storage, ref),
    readListing(storage.store, ref),
    storeIdentity(storage.store),
  ]);
  const { masking = 1, tree } = ref;
  const file = (path: string) => fileAt(files, path);
  const reader = new BlobReader({ gitDir });
  const views = new LRUCache<string, TextView>({ maxSize: MAX_CACHED_BYTES });

  async function bytes(path: string): Promise<Buffer> {
    const blob = file(path)?.blob;
    if (!blob) throw new Error(`The snapshot holds no content for ${path}.`);
    return reader.read(blob).catch(async () => {
      // The cache may have been deleted, or git ended by a signal meant for its parent.
      await ensureCache(storage, ref);
      return reader.read(blob);
    });
  }

  async function read(path: string): Promise<TextView> {
    const cached = views.get(path);
    if (cached) return cached;
    const { unreadable, bytes: size = 0, text, readsAs } = file(path) ?? {};
    const content = unreadable ? undefined : await (text ? getArtifact(storage.store, text) : bytes(path));
    const view = content && viewOf(content, maskKey, { path, readsAs }, masking);
    if (!view) throw new Error(`${path} cannot be read as text: ${unreadable}.`);
    views.set(path, view, { size: memoryOf(view, size) });
    return view;
  }

  const packed = new PackedText(join(storage.home, 'texts'), { files, read }, [version, masking, maskKey]);
  return { ref, files, gitDir, tree, masking, packed, file, bytes, read, close: () => reader.close() };
}

/** About how many bytes the view of a file of this size takes. */
function memoryOf({ lines, real = [] }: TextView, size: number): number {
  return size + sum(real, ({ length }) => length) + lines.length * LINE_OVERHEAD_BYTES + FILE_OVERHEAD_BYTES;
}
