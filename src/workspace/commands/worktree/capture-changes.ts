// Reading back from a tree in which untrusted code has run.

import type { Stats } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { UsageError } from '../../../contracts/errors.ts';
import type { Store } from '../../../store/store.ts';
import { isSameContent, putContent, type Update } from '../../editing/content.ts';
import type { Draft } from '../../editing/draft.ts';
import { isInGitFolder } from '../../editing/tree-path.ts';
import { GitError } from '../../git/git.ts';
import { indexRecord } from '../../git/objects.ts';
import type { Clone } from './clone.ts';
import type { TrackedFile } from './clone-source.ts';
import { removeAll } from './remove.ts';
import type { Layout } from './worktree.ts';

const MAX_NEW_FILES = 20_000;
const MAX_FILE_BYTES = 64 * 1024 * 1024;
const NEVER_CAPTURED = ['node_modules', '__pycache__', '.pytest_cache'];

/** A clone, and what it held before a command ran in it. */
export interface PreparedClone {
  store: Store;
  draft: Draft;
  clone: Clone;
  layout: Layout;
}

/**
 * What a command did to the draft's files, as `git add` would store it. `withNew` adds the files that it made and git
 * would not ignore. One of those with the content of a file that is gone has moved.
 */
export async function captureChanges(
  prepared: PreparedClone,
  withNew: boolean,
  signal: AbortSignal,
): Promise<Update[]> {
  const { store, draft, clone } = prepared;
  const { touched, gone } = await touchedFiles(prepared);
  const added = withNew ? await newFiles(prepared, signal) : [];
  const written = [...touched, ...added];
  const stored = await addFiles(clone, written, gone, signal);
  const goneByBlob = new Map(gone.map((path) => [draft.file(path)?.blob, path]));
  const updates = gone.map((path): Update => [path, null]);
  const reader = clone.git.openReader();
  try {
    for (const path of written) {
      const [was, is] = [draft.file(path), stored.get(path)];
      if (!is || isSameContent(was, is)) continue;
      const source = was ? path : goneByBlob.get(is.blob);
      if (!was) goneByBlob.delete(is.blob);
      const file = { path, mode: is.mode, bytes: await reader.read(is.blob), from: source && draft.originOf(source) };
      updates.push([path, await putContent(store, file)]);
    }
  } finally {
    await reader.close();
  }
  return updates;
}

/** Also removes each submodule's `.git`, which git would otherwise look into. */
export async function touchedFiles({ draft, clone, layout }: PreparedClone) {
  const { worktree, source } = clone;
  const found = new Map<string, Stats>();
  const gitFolders: string[] = [];
  await worktree.walk((path, stats) => {
    if (path !== '.git' && basename(path) === '.git') gitFolders.push(path);
    else if (stats.isFile() || stats.isSymbolicLink()) found.set(path, stats);
    return layout.folders.has(path);
  });
  for (const path of gitFolders) await removeAll(join(worktree.tree, path));
  const [touched, gone]: [string[], string[]] = [[], []];
  for (const { path } of draft.files.filter((file) => file.blob && layout.files.has(source.prefix + file.path))) {
    const stats = found.get(source.prefix + path);
    if (!stats) gone.push(path);
    else if (!worktree.isUntouched(source.prefix + path, stats)) touched.push(path);
  }
  return { touched, gone };
}

async function newFiles({ clone, layout }: PreparedClone, signal: AbortSignal): Promise<string[]> {
  const { prefix } = clone.source;
  const excludes = ['--exclude-per-directory=.gitignore', ...NEVER_CAPTURED.map((name) => `--exclude=${name}`)];
  const listed = await clone.git.runInTree(['ls-files', '-z', '--others', ...excludes], [], { signal });
  const paths = listed
    .toString()
    .split('\0')
    .filter((path) => path.startsWith(prefix) && /[^/]$/.test(path) && !layout.files.has(path) && !isInGitFolder(path))
    .map((path) => path.slice(prefix.length))
    .filter(Boolean);
  if (paths.length <= MAX_NEW_FILES) return paths;
  throw new UsageError('The command made over 20,000 files, which is the limit. Add its output to .gitignore.');
}

/** Has git store the files, and returns what it made of each. */
async function addFiles(clone: Clone, paths: string[], gone: string[], signal: AbortSignal) {
  const stored = new Map<string, TrackedFile>();
  if (paths.length === 0) return stored;
  for (const path of paths) {
    if ((await lstat(join(clone.cwd, path))).size <= MAX_FILE_BYTES) continue;
    throw new UsageError(`The command left ${path} at over 64 MB, which is the limit. Add it to .gitignore.`);
  }
  const { prefix } = clone.source;
  // Git then reads every file that it is given, whatever its time and size.
  const index = await clone.git.blankIndex();
  const update = (flags: string[], names: string[]) =>
    clone.git.runInTree(
      ['update-index', ...flags, '-z', '--stdin'],
      names.map((name) => prefix + name),
      { index, signal },
    );
  if (gone.length > 0) await update(['--force-remove'], gone);
  await update(['--add', '--replace'], paths).catch((error) => {
    if (!(error instanceof GitError) || error.status === null) throw error;
    throw new UsageError(
      `Git cannot store what the command wrote: ${error.stderr.trim()}. Check it against .gitattributes.`,
    );
  });
  const listed = await clone.git.runInTree(['ls-files', '-z', '--stage'], [], { index });
  for (const { name, mode, id } of listed.toString().split('\0').map(indexRecord)) {
    if (name.startsWith(prefix)) stored.set(name.slice(prefix.length), { mode, blob: id });
  }
  return stored;
}
