// Which files a setup's result depends on. A file too many costs only time, and one too few would test stale code.
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import type { Changes } from '../../../contracts/changes.ts';
import { compareText } from '../../../contracts/collections.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { foldersOf } from '../../paths.ts';
import { type CloneSource, idOf } from '../worktree/clone-source.ts';
import type { Traces } from './made-files.ts';

/** Where installers put packages, and their own notes on them. */
const INSTALLED = /(?:^|\/)(?:node_modules|\.?venv|vendor|[^/]+\.egg-info|\.yarn|\.pnp\.[\w.]+|\.husky)(?:\/|$)/;
const MANIFESTS = [
  /[-.]lock(?:b|file|\.\w+)?$|\.(?:patch|diff)$|(?:^|\/)(?:patches|requirements)\//,
  /(?:^|\/)(?:\.gitattributes|\.gitmodules|\.tool-versions|\.?mise\.toml|\.[a-z]+-version|\.nvmrc)$/,
  /(?:^|\/)(?:package\.(?:json5?|yaml)|npm-shrinkwrap\.json|pnpm-workspace\.yaml|\.pnpmfile\.\w+|\.(?:npm|yarn)rc(?:\.yml)?)$/,
  /(?:^|\/)(?:bunfig\.toml|deno\.jsonc?|lerna\.json|binding\.gyp|[^/]+\.prisma)$/,
  /(?:^|\/)(?:(?:pyproject|uv|poetry|pdm)\.toml|setup\.(?:py|cfg)|Pipfile|pip\.conf|environment\.ya?ml)$/,
  /(?:requirements|constraints)[^/]*\.(?:txt|in)$/,
  /(?:^|\/)(?:go\.(?:mod|sum|work)|Cargo\.toml|Gemfile|[^/]+\.gemspec|\.bundle\/config|composer\.json)$/,
];
/** These differ from one login to the next, and change nothing that is installed. */
const INCIDENTAL = /^(?:SSH_AUTH_SOCK|GIT_CEILING_DIRECTORIES|\w+_proxy)$/i;

/** The manifests, the files that the command names and those that it `read`; or else every file. */
export type Inputs = { read: string[] } | 'all';

/** What setup runs on: each tracked file's mode and content, by its path from the top of the clone. */
export type Files = [path: string, id: string][];

export function filesOf({ prefix, repositories }: CloneSource, changes: Changes): Files {
  const files = new Map(repositories.flatMap((repository) => [...repository.files]));
  for (const [path, content] of Object.entries(changes)) {
    if (content) files.set(prefix + path, content);
    else files.delete(prefix + path);
  }
  return [...files].map(([path, file]): Files[number] => [path, idOf(file)]).sort(([a], [b]) => compareText(a, b));
}

/** Names all that counts besides files. */
export function recipeOf(path: string, command: string, env: Record<string, string>): string {
  // Some version managers give each shell its own link to the same folder.
  const programs = env.PATH?.split(delimiter).map((folder) => (existsSync(folder) ? realpathSync(folder) : folder));
  const settings = Object.entries({ ...env, PATH: programs }).filter(([name]) => !INCIDENTAL.test(name));
  settings.sort(([a], [b]) => compareText(a, b));
  return shortHash([path, command, settings, process.platform, process.arch, process.version], 32);
}

export function inputsOf(tree: string, { made, read }: Traces, changedTrackedFiles: boolean): Inputs {
  const onlyInstalled = made.every((path) => INSTALLED.test(path) && !holdsOwnCode(tree, path));
  return onlyInstalled && !changedTrackedFiles ? { read } : 'all';
}

export function hashInputs(inputs: Inputs, command: string, files: Files): string {
  if (inputs === 'all') return shortHash(files, 32);
  const read = new Set(inputs.read);
  const isManifest = (path: string) => INSTALLED.test(path) || MANIFESTS.some((pattern) => pattern.test(path));
  const isInput = (path: string) => read.has(path) || isManifest(path) || command.includes(basename(path));
  // Whatever read source in a folder may have listed it, and would then read a new file there too.
  const listed = new Set(inputs.read.filter((path) => !isManifest(path)).map(dirname));
  const isListed = (path: string) => foldersOf(path).some((folder) => listed.has(folder));
  return shortHash(
    files.flatMap(([path, id]) => (isInput(path) ? `${path} ${id}` : isListed(path) ? path : [])),
    32,
  );
}

/** Whether an installer's own notes say that the folder has a copy of the project's source, or follows from its imports. */
function holdsOwnCode(tree: string, path: string): boolean {
  const folder = join(tree, path);
  const textOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
  const pythonSources = namesIn(join(folder, 'lib'))
    .map((python) => join(folder, 'lib', python, 'site-packages'))
    .flatMap((packages) => namesIn(packages).map((name) => textOf(join(packages, name, 'direct_url.json'))));
  const npmPackages = textOf(join(folder, '.package-lock.json'));
  return (
    pythonSources.some((source) => source.includes('"file:') && !/"editable":\s*true/.test(source)) ||
    npmPackages.includes('"resolved": "file:') ||
    textOf(join(folder, '.yarn-integrity')).includes('@file:') ||
    namesIn(join(folder, '.pnpm')).some((name) => /(?:^|@)file\+/.test(name)) ||
    existsSync(join(folder, 'modules.txt'))
  );
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // Each installer has only its own folders.
    return [];
  }
}
