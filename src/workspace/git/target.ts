import { constants } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { hasCode, messageOf, UsageError } from '../../contracts/errors.ts';
import type { Origin } from '../../contracts/snapshot.ts';
import { emptyOnStatus1, GitError, git, requireGit } from './git.ts';
import { Mode } from './objects.ts';

const MAX_FILES = 1_200_000;
export const MISNAMED = 'name is not UTF-8';

/** What the user named. */
export interface Target {
  origin: Origin;
  /** The real path of the folder that the snapshot's paths start from. */
  folder: string;
  /** Set where one file was named. */
  file?: string;
}

/** A file of the target, with its content or the reason why that was not taken. */
export type Entry = { path: string; mode: string } & (
  | { content: Buffer }
  | { unreadable: string; bytes: number; commit?: string }
);

export async function locateTarget(named: string): Promise<Target> {
  const path = resolve(named);
  const [real] = await Promise.all([readablePath(path), requireGit()]);
  const stats = await stat(real);
  if (!stats.isDirectory() && !stats.isFile())
    throw new UsageError(`${path} is not a folder or a file. Check the path.`);
  const place = stats.isFile() ? { folder: dirname(real), file: basename(real) } : { folder: real };
  const repository = await repositoryOf(place.folder);
  if (!repository) return { ...place, origin: { path, repository, prefix: '', commit: null } };
  const inside = relative(repository, place.folder).split(sep).join('/');
  const head = await git(['rev-parse', '--quiet', '--verify', 'HEAD'], { cwd: place.folder }).catch(emptyOnStatus1);
  return {
    ...place,
    origin: { path, repository, prefix: inside && `${inside}/`, commit: head.toString().trim() || null },
  };
}

export function checkFileCount(count: number, { origin }: Target): void {
  if (count <= MAX_FILES) return;
  throw new UsageError(`${origin.path} holds more than 1,200,000 files, which is the limit. Name a folder inside it.`);
}

/** Names travel as Latin-1, which keeps every byte and sorts as git does. Undefined if it is not UTF-8. */
export function decodeName(raw: string): string | undefined {
  const name = Buffer.from(raw, 'latin1').toString();
  return rawName(name) === raw ? name : undefined;
}

export function rawName(name: string): string {
  return Buffer.from(name).toString('latin1');
}

export function misnamedEntry(raw: string): Entry {
  const path = raw.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  return { path, mode: Mode.file, bytes: 0, unreadable: MISNAMED };
}

/** The records of a git command's `-z` output, as Latin-1. */
export function records(output: Buffer): string[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}

async function readablePath(path: string): Promise<string> {
  try {
    await access(path, constants.R_OK);
    return await realpath(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) throw new UsageError(`${path} does not exist. Check the path.`);
    throw new UsageError(`${path} cannot be read (${messageOf(error)}). Check the path and its permissions.`);
  }
}

async function repositoryOf(folder: string): Promise<string | null> {
  try {
    const top = await git(['rev-parse', '--show-toplevel'], { cwd: folder });
    return resolve(top.toString().slice(0, -1));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.stderr.includes('not a git repository')) return null;
    if (error.stderr.includes('must be run in a work tree')) {
      throw new UsageError(`${folder} is git's own data, not a checkout. Name a folder that holds the files.`);
    }
    throw new UsageError(`Git cannot read the repository at ${folder}: ${error.stderr.trim()}. Fix that first.`);
  }
}
