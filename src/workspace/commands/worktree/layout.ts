// What a worktree is to hold: the snapshot, then what setup made, then the changes.

import { constants, copyFileSync, readFileSync, readlinkSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { Changes } from '../../../contracts/changes.ts';
import { Mode } from '../../git/objects.ts';
import { foldersOf, isWithin } from '../../paths.ts';
import { type CloneSource, idOf } from './clone-source.ts';
import type { Layout } from './worktree.ts';

/** Python's installers and pnpm write the tree's absolute path into these. */
const NAMES_ITS_TREE = /\.(?:pth|egg-link)$|(?:^|\/)(?:__editable__[^/]*\.py|\.?bin\/[^/]+)$/;
const MAX_SCRIPT_BYTES = 1024 * 1024;

/** A submodule is a folder, which is empty if it was not checked out. */
export function trackedLayout({ repositories }: CloneSource): Layout {
  const layout: Layout = { files: new Map(), folders: new Set() };
  for (const [path, file] of repositories.flatMap(({ files }) => [...files])) {
    if (file.mode === Mode.submodule) layout.folders.add(path);
    else layout.files.set(path, { id: idOf(file) });
  }
  return layout;
}

/** `base` is left as it is. Where a change clashes with a file or folder of it, the change wins. */
export function layoutOf(base: Layout, prefix: string, changes: Changes): Layout {
  const files = new Map(base.files);
  for (const [name, content] of Object.entries(changes)) {
    const path = prefix + name;
    for (const folder of content ? foldersOf(path) : []) files.delete(folder);
    if (content) files.set(path, { id: idOf(content) });
    else files.delete(path);
  }
  const folders = new Set<string>();
  for (const folder of foldersOf(prefix)) folders.add(folder);
  const isClear = (path: string) => ![...foldersOf(path), path].some((each) => files.has(each));
  for (const folder of base.folders) if (isClear(folder)) addFolder(folders, folder);
  for (const path of files.keys()) addFolder(folders, dirname(path));
  for (const path of files.keys()) {
    if (!folders.has(path)) continue;
    // A file's place has become a folder only in what setup made, and that gives way.
    for (const inner of [...files.keys(), ...folders]) {
      if (inner.startsWith(`${path}/`)) files.delete(inner);
      if (isWithin(inner, path)) folders.delete(inner);
    }
  }
  return { files, folders };
}

/** Adds copies of all that is under `root`, but leaves empty the folders that will be mounted. */
export async function addCopies(layout: Layout, root: string, mounted: Set<string>, relocate: boolean): Promise<void> {
  const folders = [''];
  for (const folder of folders) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (path === '.git') continue;
      if (entry.isDirectory()) {
        layout.folders.add(path);
        if (!mounted.has(path)) folders.push(path);
      } else if (entry.isSymbolicLink()) {
        layout.files.set(path, { id: root, create: (target) => copyLink(root, path, target) });
      } else if (entry.isFile()) {
        layout.files.set(path, { id: root, create: (target) => copyFile(root, path, target, relocate) });
      }
    }
  }
}

function addFolder(folders: Set<string>, folder: string): void {
  if (folder === '.' || folders.has(folder)) return;
  addFolder(folders, dirname(folder));
  folders.add(folder);
}

/** A link into setup's tree becomes relative, so that it leads to this worktree's code. */
function copyLink(root: string, path: string, target: string): void {
  const source = join(root, path);
  const destination = readlinkSync(source);
  symlinkSync(isWithin(destination, root) ? relative(dirname(source), destination) || '.' : destination, target);
}

function copyFile(root: string, path: string, target: string, relocate: boolean): void {
  const source = join(root, path);
  const isScript = relocate && NAMES_ITS_TREE.test(path) && statSync(source).size <= MAX_SCRIPT_BYTES;
  const text = isScript ? readFileSync(source, 'utf8') : '';
  if (text.includes(root) && !text.includes('\0')) {
    const tree = target.slice(0, -path.length - 1);
    writeFileSync(target, text.split(root).join(tree), { flag: 'wx', mode: statSync(source).mode });
  } else {
    copyFileSync(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  }
}
