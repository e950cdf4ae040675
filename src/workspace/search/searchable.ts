import { LRUCache } from 'lru-cache';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { filesMatching } from '../file-list.ts';
import type { Source } from '../source.ts';

interface Searchable {
  files: SnapshotFile[];
  leavesOutForeign: boolean;
  hasCutLines: boolean;
}

const MAX_GLOBS = 64;
const MAX_REMEMBERED_FILES = 3_000_000;

/** Agents repeat a few wide globs, and matching one takes longer than the search. */
const remembered = new WeakMap<Source['files'], LRUCache<string, Searchable>>();

/** Vendored and generated files are searched only where the glob is for nothing else. */
export function searchableFiles({ files: all }: Source, glob: string | null | undefined): Searchable {
  const byGlob =
    remembered.get(all) ??
    new LRUCache<string, Searchable>({
      max: MAX_GLOBS,
      maxSize: MAX_REMEMBERED_FILES,
      sizeCalculation: ({ files }) => files.length + 1,
      memoMethod(each) {
        const readable = filesMatching(all, each).filter((file) => !file.unreadable);
        const own = readable.filter((file) => !file.foreign);
        const files = own.length > 0 ? own : readable;
        return {
          files,
          leavesOutForeign: files.length < readable.length,
          hasCutLines: files.some((file) => file.cutLines),
        };
      },
    });
  remembered.set(all, byGlob);
  return byGlob.memo(glob ?? '');
}
