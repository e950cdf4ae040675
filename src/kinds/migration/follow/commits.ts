// What git says of a pull request's commits. It reads the user's repository, so it runs on the host.
import { UsageError } from '../../../contracts/errors.ts';
import type { PlannedMerge } from '../../../effects/commits.ts';
import { git } from '../../../workspace/git/git.ts';
import { Mode } from '../../../workspace/git/objects.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { decodeName, records } from '../../../workspace/git/target.ts';

/** A pull request's head, the tip of its base, and where the two parted. */
export interface Commits {
  head: string;
  tip: string;
  common: string;
}

type Entry = PlannedMerge['kept'][number] & { isSubmodule: boolean };

/** Whether both sides have changed a path, each in its own way. Without that, no file can conflict. */
export async function bothChangeAPath(repository: Repository, { head, tip, common }: Commits): Promise<boolean> {
  const theirs = await entriesBetween(repository, common, tip);
  return [...(await entriesBetween(repository, common, head))].some(([name, entry]) =>
    clashes(entry, theirs.get(name)),
  );
}

/** The pull request's changes that the run's trees do not hold: those outside its folder, and submodules. */
export async function changesOutside(
  repository: Repository,
  { head, tip, common }: Commits,
  prefix: string,
): Promise<PlannedMerge['kept']> {
  const theirs = await entriesBetween(repository, common, tip);
  return [...(await entriesBetween(repository, common, head))].flatMap(([name, entry]) => {
    const { path, mode, id, isSubmodule } = entry;
    if (!path) throw new UsageError('The pull request changes a file whose name is not UTF-8.');
    if (path.startsWith(prefix) && !isSubmodule) return [];
    if (clashes(entry, theirs.get(name)))
      throw new UsageError(`Both sides have changed ${path}, which is not the migration's.`);
    return { path, mode, id };
  });
}

/** The paths, under `prefix` and without it, that anyone but the run has changed in the pull request. */
export async function changedByOthers(
  repository: Repository,
  { head, tip }: Commits,
  own: { pushed: string; updates: string[] },
  prefix: string,
): Promise<Set<string>> {
  const listed = await repository.ask(['rev-list', '--ignore-missing', head, '--not', tip, own.pushed]);
  const commits = listed.split('\n').filter((commit) => commit && !own.updates.includes(commit));
  // Of a merge, `-c` lists what differs from all of its parents.
  const args = ['diff-tree', '--stdin', '-r', '-c', '-z', '--name-only', '--no-commit-id', '--no-renames'];
  const names = records(await git(args, { cwd: repository.path, input: commits.map((id) => `${id}\n`).join('') }));
  const paths = names.flatMap((name) => decodeName(name) ?? []);
  return new Set(paths.flatMap((path) => (path.startsWith(prefix) ? path.slice(prefix.length) : [])));
}

function clashes(ours: Entry, theirs: Entry | undefined): boolean {
  return theirs !== undefined && (theirs.id !== ours.id || theirs.mode !== ours.mode);
}

/** By raw name: what `to` has at each path that differs. The path is empty if the name is not UTF-8. */
async function entriesBetween(repository: Repository, from: string, to: string): Promise<Map<string, Entry>> {
  const fields = records(await git(['diff-tree', '-r', '-z', '--no-renames', from, to], { cwd: repository.path }));
  const entries = new Map<string, Entry>();
  for (let index = 0; index < fields.length; index += 2) {
    const [header = '', name = ''] = fields.slice(index, index + 2);
    const [oldMode, mode = '', , id = '', status] = header.slice(1).split(' ');
    const isSubmodule = oldMode === Mode.submodule || mode === Mode.submodule;
    entries.set(name, { path: decodeName(name) ?? '', mode, id: status === 'D' ? null : id, isSubmodule });
  }
  return entries;
}
