import { closeSync, constants, lstatSync, openSync, readFileSync, readlinkSync } from 'node:fs';
import { posix } from 'node:path';
import { hasCode } from '../../contracts/errors.ts';
import { Mode, modeOf } from '../git/objects.ts';
import { decodeName, type Entry, misnamedEntry, type Target } from '../git/target.ts';
import { maxBytesOf, NO_PERMISSION, NOT_CHECKED_OUT, SUBMODULE, TOO_LARGE } from './classify.ts';
import { SparseFiles } from './sparse-files.ts';
import { diskPath, workingNames } from './working-names.ts';

/** The target as it is on disk. Reads are synchronous, which for small files is several times faster. */
export async function* workingFiles(
  target: Target,
  ownFolders: string[],
  maxBytes = maxBytesOf,
): AsyncGenerator<Entry> {
  const names = await workingNames(target, ownFolders);
  const isRealFolder = folderChecker(target.folder);
  const fromGit = new SparseFiles(target.folder);
  try {
    for (const raw of [...names.keys()].sort()) {
      const path = decodeName(raw);
      const reason = names.get(raw);
      if (path === undefined) yield misnamedEntry(raw);
      else if (reason && reason !== NOT_CHECKED_OUT) {
        yield { path, mode: reason === SUBMODULE ? Mode.submodule : Mode.folder, bytes: 0, unreadable: reason };
      } else {
        const entry = readEntry(
          path,
          maxBytes(path),
          () => isRealFolder(posix.dirname(raw)) && diskPath(target.folder, raw),
        );
        if (entry) yield entry;
        else if (reason) yield await fromGit.entryOf(path, raw, maxBytes(path));
      }
    }
  } finally {
    await fromGit.close();
  }
}

/** Undefined for a file that is gone. */
function readEntry(path: string, maxBytes: number, locate: () => Buffer | false): Entry | undefined {
  try {
    const location = locate();
    if (!location) return undefined;
    const stats = lstatSync(location);
    if (stats.isDirectory()) return undefined;
    if (stats.isSymbolicLink()) return { path, mode: Mode.link, content: readlinkSync(location, 'buffer') };
    const mode = modeOf(stats);
    if (!stats.isFile()) return { path, mode, bytes: 0, unreadable: 'not a regular file' };
    if (stats.size > maxBytes) return { path, mode, bytes: stats.size, unreadable: TOO_LARGE };
    return { path, mode, content: readUnfollowed(location) };
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    if (!hasCode(error, 'EACCES', 'EPERM', 'EBUSY')) throw error;
    return { path, mode: Mode.file, bytes: 0, unreadable: NO_PERMISSION };
  }
}

function readUnfollowed(location: Buffer): Buffer {
  const descriptor = openSync(location, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Git's index still lists the files of a folder that has become a link, which may lead out of the target. */
function folderChecker(root: string): (raw: string) => boolean {
  const known = new Map([['.', true]]);
  return function isRealFolder(raw): boolean {
    const real = known.get(raw) ?? (isRealFolder(posix.dirname(raw)) && lstatSync(diskPath(root, raw)).isDirectory());
    known.set(raw, real);
    return real;
  };
}
