import { existsSync, realpathSync } from 'node:fs';
import { readdir, realpath } from 'node:fs/promises';
import { join, normalize, relative, sep } from 'node:path';
import { hasCode } from '../../contracts/errors.ts';
import { emptyOnStatus1, git } from '../git/git.ts';
import { Mode } from '../git/objects.ts';
import { checkFileCount, rawName, records, type Target } from '../git/target.ts';
import { foldersOf, isWithin } from '../paths.ts';
import { NESTED, NO_PERMISSION, NOT_CHECKED_OUT, SUBMODULE } from './classify.ts';

/** Raw names (see `decodeName`), each with the reason why it is not to be read, if there is one. */
type Names = Map<string, string | undefined>;

const DEPENDENCIES = 'installed dependencies';
const OWN_STATE = "Muster's own state";

/** What the target holds now. `ownFolders` are Muster's, and are never walked. */
export async function workingNames(target: Target, ownFolders: string[]): Promise<Names> {
  if (target.file) return new Map([[rawName(target.file), undefined]]);
  const own = await namesInside(target.folder, ownFolders);
  const names = target.origin.repository ? await namesFromGit(target, own) : undefined;
  return names ?? namesFromDisk(target, own);
}

export function diskPath(folder: string, raw: string): Buffer {
  return Buffer.concat([Buffer.from(join(folder, sep)), Buffer.from(raw, 'latin1')]);
}

/** Undefined for a folder that git ignores as a whole: whoever names one means its files. */
async function namesFromGit(target: Target, own: string[]): Promise<Names | undefined> {
  const { folder: cwd, origin } = target;
  const anchored = own.map((raw) => `/${origin.prefix}${Buffer.from(raw, 'latin1')}/`.replace(/[\\*?[]/g, '\\$&'));
  const skipped = ['**/node_modules/', ...anchored].map((pattern) => `--exclude=${pattern}`);
  const [tracked, untracked] = await Promise.all([
    git(['ls-files', '-z', '--stage', '-t'], { cwd }).then(records),
    // Git would skip all of a target that itself lies under node_modules.
    /(?:^|\/)node_modules\//.test(origin.prefix)
      ? []
      : git(['ls-files', '-z', '--others', '--exclude-standard', ...skipped], { cwd }).then(records),
  ]);
  checkFileCount(tracked.length + untracked.length, target);
  if (origin.prefix && tracked.length + untracked.length === 0) return undefined;

  const names: Names = new Map();
  for (const record of tracked) {
    const isSubmodule = record.startsWith(Mode.submodule, 2);
    names.set(
      record.slice(record.indexOf('\t') + 1),
      isSubmodule ? SUBMODULE : record[0] === 'S' ? NOT_CHECKED_OUT : undefined,
    );
  }
  for (const raw of untracked) names.set(raw.replace(/\/$/, ''), raw.endsWith('/') ? NESTED : undefined);
  const dependencies = dependencyFolders(cwd, names.keys()).filter((raw) => !names.has(raw));
  for (const raw of await notIgnored(cwd, [...dependencies, ...own]))
    names.set(raw, own.includes(raw) ? OWN_STATE : DEPENDENCIES);
  return names;
}

function dependencyFolders(folder: string, names: Iterable<string>): string[] {
  const parents = new Set(['']);
  for (const raw of names) for (const parent of foldersOf(raw)) parents.add(`${parent}/`);
  return [...parents]
    .filter((parent) => !parent.includes('node_modules/'))
    .map((parent) => `${parent}node_modules`)
    .filter((raw) => existsWithoutLinks(diskPath(folder, raw)));
}

/** Git refuses to be asked about a path that passes through a link. */
function existsWithoutLinks(path: Buffer): boolean {
  return existsSync(path) && realpathSync.native(path, 'latin1') === normalize(path.toString('latin1'));
}

async function notIgnored(cwd: string, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const input = Buffer.from(names.map((raw) => `./${raw}\0`).join(''), 'latin1');
  const options = { cwd, input, env: { GIT_LITERAL_PATHSPECS: '0' } };
  const ignored = new Set(
    records(await git(['check-ignore', '-z', '--stdin', '--no-index'], options).catch(emptyOnStatus1)),
  );
  return names.filter((raw) => !ignored.has(`./${raw}`));
}

async function namesFromDisk(target: Target, own: string[]): Promise<Names> {
  const names: Names = new Map();
  const walk = async (folder: string): Promise<void> => {
    const children = await readdir(diskPath(target.folder, folder), { encoding: 'latin1', withFileTypes: true }).catch(
      (error) => {
        if (hasCode(error, 'EACCES', 'EPERM')) names.set(folder, NO_PERMISSION);
        else if (!hasCode(error, 'ENOENT')) throw error;
        return [];
      },
    );
    if (folder && children.some(({ name }) => name === '.git')) return void names.set(folder, NESTED);
    for (const child of children.filter(({ name }) => name.toLowerCase() !== '.git')) {
      const raw = folder ? `${folder}/${child.name}` : child.name;
      if (!child.isDirectory()) names.set(raw, undefined);
      else if (child.name === 'node_modules') names.set(raw, DEPENDENCIES);
      else if (own.includes(raw)) names.set(raw, OWN_STATE);
      else await walk(raw);
    }
    checkFileCount(names.size, target);
  };
  await walk('');
  return names;
}

/** The outermost of `paths` that lie inside the folder. */
async function namesInside(folder: string, paths: string[]): Promise<string[]> {
  const real = await Promise.all(paths.filter((path) => existsSync(path)).map((path) => realpath(path)));
  const inside = real
    .filter((path) => path !== folder && isWithin(path, folder))
    .map((path) => rawName(relative(folder, path).split(sep).join('/')));
  return inside.filter((raw) => !inside.some((other) => raw.startsWith(`${other}/`)));
}
