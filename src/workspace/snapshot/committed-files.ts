import { UsageError } from '../../contracts/errors.ts';
import { BlobReader } from '../git/blob-reader.ts';
import { git, PartialCloneError } from '../git/git.ts';
import { Mode, treeRecord } from '../git/objects.ts';
import { checkFileCount, decodeName, type Entry, misnamedEntry, records, type Target } from '../git/target.ts';
import { SUBMODULE, TOO_LARGE } from './classify.ts';

/** Far above the limit for text, because a migration's tests may need large fixtures. */
const MAX_BLOB_BYTES = 100 * 1024 * 1024;

/** The target as HEAD has it, read from the user's objects. */
export async function* committedFiles(target: Target): AsyncGenerator<Entry> {
  const { folder, file, origin } = target;
  if (!origin.commit) {
    const lack = origin.repository ? 'has no commit yet' : 'is not in a git repository';
    throw new UsageError(`${origin.path} ${lack}. Commit its files with git, and try again.`);
  }
  const listed = records(
    await git(['ls-tree', '-r', '-z', '--long', origin.commit, '--', file ?? '.'], { cwd: folder }),
  );
  checkFileCount(listed.length, target);
  // What newer versions of git give as the size of an object that is not there.
  if (listed.some((record) => /^[^\t]* BAD\t/.test(record))) throw new PartialCloneError(folder);
  const reader = new BlobReader({ cwd: folder });
  try {
    for (const record of listed) yield await entryOf(record, reader);
  } finally {
    await reader.close();
  }
}

async function entryOf(record: string, reader: BlobReader): Promise<Entry> {
  const { mode, id, size, name } = treeRecord(record);
  const path = decodeName(name);
  if (path === undefined) return misnamedEntry(name);
  if (mode === Mode.submodule) return { path, mode, bytes: 0, unreadable: SUBMODULE, commit: id };
  if (size > MAX_BLOB_BYTES) return { path, mode, bytes: size, unreadable: TOO_LARGE };
  return { path, mode, content: await reader.read(id) };
}
