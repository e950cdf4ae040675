import { setImmediate } from 'node:timers/promises';
import { compareText } from '../../contracts/collections.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { SnapshotFile, SnapshotRef } from '../../contracts/snapshot.ts';
import { putJsonArtifact } from '../../store/artifacts.ts';
import { git } from '../git/git.ts';
import { blobIdOf, importFile, importPath } from '../git/objects.ts';
import { type Entry, locateTarget } from '../git/target.ts';
import { buildCache, cacheFolder, type Storage, storePack } from './cache.ts';
import { classify } from './classify.ts';
import { committedFiles } from './committed-files.ts';
import { workingFiles } from './working-files.ts';

const MAX_TOTAL_BYTES = 4 * 1024 ** 3;
const FILES_BETWEEN_PAUSES = 100;
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';
/** Always write a pack, and write it fast. */
const IMPORT_SETTINGS = {
  GIT_CONFIG_PARAMETERS:
    "'fastimport.unpackLimit=0' 'pack.compression=1' 'core.protectNTFS=false' 'core.ignoreCase=false'",
};

interface SnapshotOptions {
  /** Takes HEAD's files rather than those on disk. */
  committedOnly?: boolean;
  /** Told now and then how many files have been taken. */
  onProgress?: (files: number) => void;
}

/** Freezes a repository, a folder or one file, byte for byte. Nothing is written to the target. */
export async function takeSnapshot(
  { home, store }: Storage,
  path: string,
  options: SnapshotOptions = {},
): Promise<SnapshotRef> {
  const target = await locateTarget(path);
  const ownFolders = [home, cacheFolder(home), store.location];
  const entries = options.committedOnly ? committedFiles(target) : workingFiles(target, ownFolders);
  const files: SnapshotFile[] = [];
  let totalBytes = 0;

  async function* commands(): AsyncGenerator<string | Buffer> {
    // A fixed author and time make the pack depend on the content alone.
    yield 'commit refs/heads/snapshot\ncommitter Muster <> 0 +0000\ndata 0\n';
    for await (const entry of entries) {
      totalBytes += 'content' in entry ? entry.content.length : 0;
      if (totalBytes > MAX_TOTAL_BYTES) {
        throw new UsageError(
          `${target.origin.path} holds more than 4 GB, which is the limit. Name a folder inside it.`,
        );
      }
      yield importCommand(entry);
      if (files.push(describe(entry)) % FILES_BETWEEN_PAUSES > 0) continue;
      options.onProgress?.(files.length);
      await setImmediate();
    }
    yield 'ls ""\n\nreset refs/heads/snapshot\n\ndone\n';
  }

  return buildCache(home, async (gitDir) => {
    const root = await git(['fast-import', '--quiet', '--done', '--depth=0'], {
      gitDir,
      input: commands(),
      env: IMPORT_SETTINGS,
    });
    const tree = /[0-9a-f]{40}/.exec(root.toString())?.[0] ?? EMPTY_TREE;
    files.sort((a, b) => compareText(a.path, b.path));
    const [pack, listing] = await Promise.all([storePack(store, gitDir), putJsonArtifact(store, files)]);
    return { tree, listing, pack, origin: target.origin };
  });
}

function importCommand(entry: Entry): string | Buffer {
  if ('content' in entry) return importFile(entry.path, entry.mode, entry.content);
  return entry.commit?.length === EMPTY_TREE.length
    ? `M ${entry.mode} ${entry.commit} ${importPath(entry.path)}\n`
    : '';
}

function describe(entry: Entry): SnapshotFile {
  const { path, mode } = entry;
  if (!('content' in entry))
    return { path, mode, blob: null, bytes: entry.bytes, lines: 0, unreadable: entry.unreadable };
  const { content } = entry;
  return { path, mode, blob: blobIdOf(content), bytes: content.length, ...classify(path, mode, content) };
}
