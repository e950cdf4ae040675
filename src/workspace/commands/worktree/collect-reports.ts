// Reading a test report from a tree in which untrusted code has run.

import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, posix, resolve } from 'node:path';
import picomatch from 'picomatch';
import { compareText, sum } from '../../../contracts/collections.ts';
import { hasCode } from '../../../contracts/errors.ts';
import { globMatcher } from '../../globs.ts';
import { isWithin } from '../../paths.ts';
import { MAX_REPORT_BYTES } from '../shell.ts';
import type { Clone } from './clone.ts';

const MAX_REPORTS = 20_000;
/** Searched only by a glob that names them. */
const SKIPPED = ['.git', 'node_modules'];

export interface Collected {
  /** The text of each report, in path order. Empty if there is none. */
  texts: string[];
  /** Why those that are there were not read. */
  problem?: string;
}

/** `pattern` is a path from where the command started or, if no file has that path, a glob. */
export async function collectReports(clone: Clone, pattern: string): Promise<Collected> {
  const literal = await ordinaryFile(clone, pattern);
  const files = literal ? [literal] : [];
  const paths = literal || !picomatch.scan(pattern).isGlob ? [] : await matchingPaths(clone, pattern);
  const over = (limit: string) => ({
    texts: [],
    problem: `The command left over ${limit} at ${pattern}, which is the limit. Have it write less there.`,
  });
  if (paths.length > MAX_REPORTS) return over('20,000 files');
  for (const path of paths) {
    const file = await ordinaryFile(clone, path);
    if (file) files.push(file);
  }
  if (sum(files, ({ size }) => size) > MAX_REPORT_BYTES) return over('64 MB');
  const texts: string[] = [];
  for (const { real } of files) {
    const bytes = await readFile(real).catch(unlessUnreadable);
    if (bytes) texts.push(new TextDecoder().decode(bytes));
  }
  return { texts };
}

/** Only what this command wrote: a report that was committed, or that setup left, would hide a lost test. */
async function matchingPaths({ worktree, source: { prefix } }: Clone, pattern: string): Promise<string[]> {
  const glob = posix.normalize(pattern);
  const matches = globMatcher([`/${glob}`]);
  const base = prefix + picomatch.scan(glob, { unescape: true }).base;
  const skipped = SKIPPED.filter((name) => !glob.includes(name));
  const paths: string[] = [];
  await worktree.walk((path, stats) => {
    if (stats.isDirectory()) {
      const isOnTheWay = base === '' || isWithin(path, base) || isWithin(base, path);
      return isOnTheWay && !skipped.includes(basename(path)) && (stats.mode & 0o500) === 0o500;
    }
    const name = path.slice(prefix.length);
    if (path.startsWith(prefix) && matches(name) && !worktree.isUntouched(path, stats)) paths.push(name);
    return false;
  });
  return paths.sort(compareText);
}

/** Undefined unless it is an ordinary file within the tree. */
async function ordinaryFile({ worktree, cwd }: Clone, path: string) {
  try {
    const real = await realpath(resolve(cwd, path));
    const stats = await stat(real);
    return isWithin(real, worktree.tree) && stats.isFile() ? { real, size: stats.size } : undefined;
  } catch (error) {
    return unlessUnreadable(error);
  }
}

function unlessUnreadable(error: unknown): undefined {
  if (!hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'ENAMETOOLONG')) throw error;
}
