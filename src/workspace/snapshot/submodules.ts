import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { GitError, git } from '../git/git.ts';
import { Mode, treeRecord } from '../git/objects.ts';
import { decodeName, records, type Target } from '../git/target.ts';

export interface Submodule {
  /** From the folder that holds it. */
  path: string;
  /** At its pinned commit. Absent if it is not checked out, or its checkout lacks that commit. */
  target?: Target;
}

/** The submodules that the target's commit names, without those nested in them. */
export async function submodulesOf({ folder, file, origin }: Target): Promise<Submodule[]> {
  if (!origin.commit || file) return [];
  const listed = records(await git(['ls-tree', '-r', '-d', '-z', origin.commit], { cwd: folder }));
  const submodules: Submodule[] = [];
  for (const record of listed.filter((each) => each.startsWith(Mode.submodule))) {
    const { id: commit, name } = treeRecord(record);
    const path = decodeName(name);
    // From a sub-folder, git also lists the folders that lead to it.
    if (path === undefined || path.endsWith('/')) continue;
    const inner = join(folder, path);
    const target = { folder: inner, origin: { path: inner, repository: inner, prefix: '', commit } };
    submodules.push({ path, ...((await hasCommit(inner, commit)) && { target }) });
  }
  return submodules;
}

/** The paths of those whose files cannot be had, at any depth. */
export async function absentSubmodules(target: Target): Promise<string[]> {
  const absent: string[] = [];
  for (const { path, target: inner } of await submodulesOf(target)) {
    absent.push(...(inner ? (await absentSubmodules(inner)).map((each) => `${path}/${each}`) : [path]));
  }
  return absent;
}

async function hasCommit(folder: string, commit: string): Promise<boolean> {
  // A link in the submodule's place may lead to any repository of the machine.
  if (!existsSync(join(folder, '.git')) || realpathSync(folder) !== folder) return false;
  try {
    await git(['cat-file', '-e', `${commit}^{commit}`], { cwd: folder });
    return true;
  } catch (error) {
    if (error instanceof GitError) return false;
    throw error;
  }
}
