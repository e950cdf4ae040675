import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseJson } from '../../contracts/json.ts';
import { deltaOf } from './delta.ts';
import type { Draft } from './draft.ts';

/** These describe a package to its users, and change nothing that is installed for it. */
const DESCRIPTIVE = [
  'type',
  'main',
  'module',
  'types',
  'exports',
  'files',
  'engines',
  'description',
  'keywords',
  'private',
];

/** Whether the two differ only in what package.json says of its own package. */
export async function installsTheSame(before: Draft, after: Draft): Promise<boolean> {
  for (const path of Object.keys(deltaOf(before.changes, after.changes))) {
    if (posix.basename(path) !== 'package.json') return false;
    const [old, now] = [await installedBy(before, path), await installedBy(after, path)];
    if (!old || !isDeepStrictEqual(old, now)) return false;
  }
  return true;
}

/** Undefined if the file is no JSON. */
async function installedBy(draft: Draft, path: string): Promise<object | undefined> {
  if (!draft.file(path)) return {};
  if (draft.file(path)?.unreadable) return undefined;
  const { lines } = await draft.read(path);
  const json = parseJson(lines.join('\n'));
  if (json === undefined || json === null) return undefined;
  return Object.fromEntries(Object.entries(json).filter(([key]) => !DESCRIPTIVE.includes(key)));
}
