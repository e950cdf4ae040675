// What a clone has beyond the snapshot's files, as commands of `git fast-import`. Only a migration's commands see it.

import { git } from '../git/git.ts';
import { importFile, importPath, Mode, treeRecord } from '../git/objects.ts';
import { type Entry, records, type Target } from '../git/target.ts';
import { foldersOf } from '../paths.ts';
import { committedFiles } from './committed-files.ts';
import { submodulesOf } from './submodules.ts';

const RULE_FILES = ['.gitattributes', '.gitignore'];

type Commands = AsyncGenerator<string | Buffer, string>;

/** A fixed author and time make the pack depend on the content alone. */
export function beginCommit(mark?: number): string {
  const marking = mark ? `mark :${mark}\n` : '';
  return `commit refs/heads/snapshot\n${marking}committer Muster <> 0 +0000\ndata 0\n`;
}

export const END_COMMIT = '\nreset refs/heads/snapshot\n\n';

/**
 * Makes a commit of each submodule that is checked out, and has git print its id. Its path from the top of the repository
 * is added to `paths`, in the same order. Returns the commands that pin the target's own submodules to those commits.
 */
export async function* importSubmodules(
  target: Target,
  importEntry: (entry: Entry) => string | Buffer,
  paths: string[],
  folder = '',
): Commands {
  let pins = '';
  for (const { path: name, target: inner } of await submodulesOf(target)) {
    if (!inner) continue;
    const path = target.origin.prefix + name;
    const innerPins = yield* importSubmodules(inner, importEntry, paths, `${folder}${path}/`);
    const mark = paths.push(folder + path);
    yield beginCommit(mark);
    for await (const entry of committedFiles(inner)) yield importEntry(entry);
    yield `${innerPins}${END_COMMIT}get-mark :${mark}\n`;
    pins += `M ${Mode.submodule} :${mark} ${importPath(path)}\n`;
  }
  return pins;
}

/** The attributes and ignore rules of the folders above the target. */
export async function* importOuterRules({ origin }: Target): AsyncGenerator<Buffer> {
  const { repository: cwd, commit, prefix } = origin;
  if (!cwd || !commit || !prefix) return;
  const folders = ['', ...foldersOf(prefix.slice(0, -1)).map((folder) => `${folder}/`)];
  const paths = folders.flatMap((folder) => RULE_FILES.map((name) => folder + name));
  for (const record of records(await git(['ls-tree', '-z', commit, '--', ...paths], { cwd }))) {
    const { mode, id, name } = treeRecord(record);
    if (mode !== Mode.file && mode !== Mode.executable) continue;
    const path = Buffer.from(name, 'latin1').toString();
    yield importFile(path, mode, await git(['cat-file', 'blob', id], { cwd }));
  }
}
