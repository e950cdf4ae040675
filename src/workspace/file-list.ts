// Looks things up in a list of files in path order, without going through all of it.

import { compareText } from '../contracts/collections.ts';
import type { SnapshotFile } from '../contracts/snapshot.ts';
import { globMatcher } from './globs.ts';

type Files = readonly SnapshotFile[];

/** The plain names of folders that a glob begins with. Picomatch takes `|` as "or", wherever it stands. */
const LEADING_FOLDERS = /^\w[\w.-]*(?:\/\w[\w.-]*)*(?=\/[^|]+$)/;

export function byPath(a: { path: string }, b: { path: string }): number {
  return compareText(a.path, b.path);
}

export function fileAt<T extends { path: string }>(files: readonly T[], path: string): T | undefined {
  return allAt(files, path)[0];
}

export function allAt<T extends { path: string }>(items: readonly T[], path: string): T[] {
  const start = countBefore(items, path);
  let end = start;
  while (items[end]?.path === path) end++;
  return items.slice(start, end);
}

export function filesMatching(files: Files, glob: string | null | undefined): Files {
  if (!glob) return files;
  const matches = globMatcher([glob]);
  const folder = LEADING_FOLDERS.exec(glob)?.[0];
  const near = folder ? files.slice(countBefore(files, folder), countBefore(files, `${folder}\uffff`)) : files;
  return near.filter(({ path }) => matches(path));
}

function countBefore(files: readonly { path: string }[], path: string): number {
  let [low, high] = [0, files.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((files[middle]?.path ?? '') < path) low = middle + 1;
    else high = middle;
  }
  return low;
}
