import { posix } from 'node:path';
import { Refusal } from './refusal.ts';

const MAX_PATH_BYTES = 1000;
const MAX_NAME_BYTES = 255;
/** With the spellings that Windows and macOS take for the same name. */
const GIT_FOLDER = /^(?:\.git|git~1)[. ]*(?::.*)?$/i;
const IGNORED_BY_MACOS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** The path as a snapshot would list it. */
export function treePath(given: string): string {
  const path = posix.normalize(given);
  const why = faultOf(given, path);
  if (why === undefined) return path;
  throw new Refusal(
    'bad_path',
    `The path ${JSON.stringify(given.slice(0, 200))} ${why}.`,
    'Name a file by its path from the root of the repository, such as src/app.js.',
  );
}

export function isInGitFolder(path: string): boolean {
  return path.split(/[/\\]/).some((name) => GIT_FOLDER.test(name.replace(IGNORED_BY_MACOS, '')));
}

function faultOf(given: string, path: string): string | undefined {
  if (/^(?:[/\\]|[a-z]:[/\\])/i.test(given) || given.split(/[/\\]/).includes('..')) return 'leads out of the tree';
  if (path === '.' || path.endsWith('/')) return 'names no file';
  if (path.includes('\0') || !path.isWellFormed()) return 'holds a character that no file name can';
  if (isInGitFolder(path)) return 'belongs to git';
  const isLong = (text: string, limit: number) => Buffer.byteLength(text) > limit;
  const tooLong = isLong(path, MAX_PATH_BYTES) || path.split('/').some((name) => isLong(name, MAX_NAME_BYTES));
  return tooLong ? 'is too long' : undefined;
}
