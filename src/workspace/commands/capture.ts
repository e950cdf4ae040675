// Reading back from a tree in which untrusted code has run.

import type { Stats } from 'node:fs';
import { lstat, readFile, readlink, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { NewContent } from '../../contracts/changes.ts';
import { hasCode, UsageError } from '../../contracts/errors.ts';
import type { Store } from '../../store/store.ts';
import { putContent, type Update } from '../editing/content.ts';
import type { Draft } from '../editing/draft.ts';
import { isInGitFolder } from '../editing/paths.ts';
import { git } from '../git/git.ts';
import { blobIdOf, Mode, modeOf } from '../git/objects.ts';
import { isWithin } from '../within.ts';
import { MAX_REPORT_BYTES } from './shell.ts';
import type { Layout, Worktree } from './worktree.ts';

const MAX_NEW_FILES = 20_000;
const MAX_FILE_BYTES = 64 * 1024 * 1024;
const NEVER_CAPTURED = ['node_modules', '__pycache__', '.pytest_cache'];

/** A worktree, and what it held before a command ran in it. */
export interface Arrangement {
  store: Store;
  draft: Draft;
  worktree: Worktree;
  layout: Layout;
}

/** What a command did to the draft's own files. */
export async function changedFiles({ store, draft, worktree, layout }: Arrangement): Promise<Update[]> {
  const found = new Map<string, Stats>();
  await worktree.walk((path, stats) => {
    if (stats.isFile() || stats.isSymbolicLink()) found.set(path, stats);
    return layout.folders.has(path);
  });
  const updates: Update[] = [];
  for (const { path, blob, mode } of draft.files.filter((file) => layout.files.has(file.path))) {
    const stats = found.get(path);
    if (stats && worktree.isUntouched(path, stats)) continue;
    const file = stats && (await readEntry(worktree, path, stats));
    if (!file) updates.push([path, null]);
    else if (file.mode !== mode || blobIdOf(file.bytes) !== blob) {
      updates.push([path, await putContent(store, { ...file, from: draft.originOf(path) })]);
    }
  }
  return updates;
}

/** The files that a command made and git would not ignore. One with the content of a `changed` file that is gone has moved. */
export async function addedFiles(arrangement: Arrangement, gitDir: string, changed: Update[]): Promise<Update[]> {
  const { store, draft, worktree, layout } = arrangement;
  const excludes = ['--exclude-per-directory=.gitignore', ...NEVER_CAPTURED.map((name) => `--exclude=${name}`)];
  const options = { gitDir, cwd: worktree.tree, env: { GIT_WORK_TREE: worktree.tree } };
  const listed = (await git(['ls-files', '-z', '--others', ...excludes], options)).toString().split('\0');
  const paths = listed.filter((path) => /[^/]$/.test(path) && !layout.files.has(path) && !isInGitFolder(path));
  if (paths.length > MAX_NEW_FILES) {
    throw new UsageError('The command made over 20,000 files, which is the limit. Add its output to .gitignore.');
  }
  const gone = new Map(changed.flatMap(([path, content]) => (content ? [] : [[draft.file(path)?.blob, path]])));
  const added: [string, NewContent][] = [];
  for (const path of paths) {
    const file = await readEntry(worktree, path, await lstat(join(worktree.tree, path)));
    const source = gone.get(blobIdOf(file.bytes));
    gone.delete(blobIdOf(file.bytes));
    added.push([path, await putContent(store, { ...file, from: source && draft.originOf(source) })]);
  }
  return added;
}

/** Undefined unless it is an ordinary file within the tree. */
export async function collectFile(tree: string, path: string): Promise<string | undefined> {
  try {
    const real = await realpath(resolve(tree, path));
    const stats = await stat(real);
    const isFit = isWithin(real, tree) && stats.isFile() && stats.size <= MAX_REPORT_BYTES;
    return isFit ? await readFile(real, 'utf8') : undefined;
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES')) return undefined;
    throw error;
  }
}

async function readEntry({ tree }: Worktree, path: string, stats: Stats) {
  if (stats.isSymbolicLink()) return { path, mode: Mode.link, bytes: await readlink(join(tree, path), 'buffer') };
  if (stats.size > MAX_FILE_BYTES) {
    throw new UsageError(`The command left ${path} at over 64 MB, which is the limit. Add it to .gitignore.`);
  }
  return { path, mode: modeOf(stats), bytes: await readFile(join(tree, path)) };
}
