import { setImmediate } from 'node:timers/promises';
import { UsageError } from '../../contracts/errors.ts';
import type { SnapshotFile, SnapshotRef } from '../../contracts/snapshot.ts';
import { putLongJsonArtifact } from '../../store/artifacts.ts';
import { byPath } from '../file-list.ts';
import { git } from '../git/git.ts';
import { blobIdOf, importFile, importPath } from '../git/objects.ts';
import { type Entry, locateTarget, records, type Target } from '../git/target.ts';
import { MASKING } from '../secrets/masking.ts';
import { buildCache, cacheFolder, dropEarlierCaches, packIn, type Storage } from './cache.ts';
import { classify, classifyUnread } from './classify.ts';
import { committedFiles } from './committed-files.ts';
import { storePack } from './pack-parts.ts';
import { beginCommit, END_COMMIT, importOuterRules, importSubmodules } from './surroundings.ts';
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
  /** Takes HEAD's files rather than those on disk, and with them what a clone needs: see `CloneRef`. */
  committedOnly?: boolean;
  /** The size above which a file on disk is left out, in place of the usual one. */
  maxBytes?(path: string): number;
}

/** Freezes a repository, a folder or one file, byte for byte. Nothing is written to the target. */
export async function takeSnapshot(
  { home, store }: Storage,
  path: string,
  options: SnapshotOptions = {},
): Promise<SnapshotRef> {
  const target = await locateTarget(path);
  const ownFolders = [home, cacheFolder(home), store.location];
  const entries = options.committedOnly ? committedFiles(target) : workingFiles(target, ownFolders, options.maxBytes);
  const files: SnapshotFile[] = [];
  const hasSurroundings = options.committedOnly && !target.file;
  const prefix = hasSurroundings ? target.origin.prefix : '';
  const submodules: string[] = [];
  let totalBytes = 0;

  function importEntry(entry: Entry): string | Buffer {
    totalBytes += 'content' in entry ? entry.content.length : 0;
    if (totalBytes <= MAX_TOTAL_BYTES) return importCommand(entry);
    throw new UsageError(`${target.origin.path} holds more than 4 GB, which is the limit. Name a folder inside it.`);
  }

  /** Git answers with a line for each submodule's commit, one for the snapshot's tree, and one for the clone's. */
  async function* commands(): AsyncGenerator<string | Buffer> {
    const pins = hasSurroundings ? yield* importSubmodules(target, importEntry, submodules) : '';
    yield beginCommit();
    for await (const entry of entries) {
      yield importEntry({ ...entry, path: prefix + entry.path });
      files.push(describe(entry, options));
      if (files.length % FILES_BETWEEN_PAUSES === 0) await setImmediate();
    }
    yield `ls ${importPath(prefix.slice(0, -1))}\n${pins}`;
    if (hasSurroundings) yield* importOuterRules(target);
    yield `ls ""\n${END_COMMIT}done\n`;
  }

  const ref = await buildCache(home, async (gitDir): Promise<SnapshotRef> => {
    const answers = await git(['fast-import', '--quiet', '--done', '--depth=0'], {
      gitDir,
      input: commands(),
      env: IMPORT_SETTINGS,
    });
    const lines = answers.toString().split('\n');
    const [tree, top] = [treeIn(lines[submodules.length]), treeIn(lines[submodules.length + 1])];
    const clone = { tree: top, submodules: submodules.map((path, index) => ({ path, commit: lines[index] ?? '' })) };
    files.sort(byPath);
    await claimOwnFiles(target, files);
    const [pack, listing] = await Promise.all([
      storePack(store, await packIn(gitDir)),
      putLongJsonArtifact(store, files),
    ]);
    const use = options.committedOnly ? top !== tree && { clone } : ({ isOnlyRead: true } as const);
    return { tree, listing, pack, origin: target.origin, masking: MASKING, ...use };
  });
  await dropEarlierCaches(home, ref);
  return ref;
}

function treeIn(answer = ''): string {
  return /^\d+ tree (\w+)/.exec(answer)?.[1] ?? EMPTY_TREE;
}

function importCommand(entry: Entry): string | Buffer {
  if ('content' in entry) return importFile(entry.path, entry.mode, entry.content);
  return entry.commit?.length === EMPTY_TREE.length
    ? `M ${entry.mode} ${entry.commit} ${importPath(entry.path)}\n`
    : '';
}

function describe(entry: Entry, { committedOnly }: SnapshotOptions): SnapshotFile {
  const { path, mode } = entry;
  if (!('content' in entry))
    return { path, mode, blob: null, bytes: entry.bytes, ...classifyUnread(path, entry.unreadable) };
  return { path, mode, blob: blobIdOf(entry.content), ...classify(path, mode, entry.content, !committedOnly) };
}

/** `-linguist-vendored` and `-linguist-generated` bring a file into scope. No attribute can take one out of it. */
async function claimOwnFiles({ origin, folder }: Target, files: SnapshotFile[]): Promise<void> {
  const foreign = files.filter((file) => file.foreign);
  if (!origin.repository || foreign.length === 0) return;
  const input = foreign.map(({ path }) => `./${path}\0`).join('');
  for (const attribute of ['linguist-vendored', 'linguist-generated']) {
    const fields = records(await git(['check-attr', '-z', '--stdin', attribute], { cwd: folder, input }));
    for (const [index, file] of foreign.entries()) {
      if (/^(unset|false)$/.test(fields[3 * index + 2] ?? '')) file.foreign = undefined;
    }
  }
}
