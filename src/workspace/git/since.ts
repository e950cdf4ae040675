import { UsageError } from '../../contracts/errors.ts';
import type { Since } from '../../contracts/manifest.ts';
import { git } from './git.ts';
import { Repository } from './repository.ts';
import { locateTarget, records } from './target.ts';

const COMPARED = ['--no-renames', '--relative', '--ignore-submodules'];

/** The files under `path` that differ from where HEAD and `ref` parted, uncommitted and deleted ones included. */
export async function changedSince(path: string, ref: string): Promise<Since> {
  const { folder, origin } = await locateTarget(path);
  if (!origin.commit) throw new UsageError(`--since needs a git repository with a commit, and ${path} is not in one.`);
  const base = await mergeBase(new Repository(folder), ref);
  return { ref, base, paths: await changedFrom(path, base) };
}

/** The files under `path` that differ from a commit. */
export async function changedFrom(path: string, base: string): Promise<string[]> {
  const { folder: cwd, file = '.' } = await locateTarget(path);
  const list = async (command: string, ...args: string[]) =>
    (await git([command, '-z', ...args, '--', file], { cwd })).toString().split('\0').slice(0, -1);
  // Counting lines makes git compare content. Asked only for names, it would list files that were merely touched.
  const editedSince = async (commit: string) =>
    (await list('diff', '--numstat', '--ignore-cr-at-eol', ...COMPARED, commit)).map((record) =>
      record.replace(/^\S+\t\S+\t/, ''),
    );
  const [edited, added] = await Promise.all([
    editedSince(base).catch(async () => [
      // A partial clone lacks the content of earlier commits, but two commits can be compared without it.
      ...(await list('diff-tree', '-r', '--name-only', ...COMPARED, base, 'HEAD')),
      ...(await editedSince('HEAD')),
    ]),
    list('ls-files', '--others', '--exclude-standard'),
  ]);
  return [...new Set([...edited, ...added])].sort();
}

async function mergeBase(repository: Repository, ref: string): Promise<string> {
  const commit = await repository.resolve(ref).catch(() => '');
  const base = commit && (await repository.ask(['merge-base', commit, 'HEAD']));
  if (base) return base;
  const cause = commit ? `HEAD and ${ref} have no merge base` : `The repository has no commit named "${ref}"`;
  if ((await repository.ask(['rev-parse', '--is-shallow-repository'])) === 'true') {
    throw new UsageError(`${cause} in this shallow clone. Fetch its history with \`git fetch --unshallow\`.`);
  }
  throw new UsageError(`${cause}. Give --since a branch, tag or commit that shares history with HEAD.`);
}

const RECENT = { commits: 30, files: 300 };

/** What the latest commits changed under `path`, the newest first. None where git cannot tell. */
export async function recentlyChanged(path: string): Promise<string[]> {
  const { folder: cwd, origin } = await locateTarget(path);
  if (!origin.commit) return [];
  const log = ['log', '-z', `-${RECENT.commits}`, '--min-parents=1', '--name-only', '--format=', ...COMPARED];
  const names = await git(log, { cwd }).then(records, () => []);
  return [...new Set(names)].filter(Boolean).slice(0, RECENT.files);
}
