// What a project's own files say about how it is installed and tested. These are only ever shown to a person.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const packageManagers = ['npm', 'pnpm', 'yarn', 'pip', 'uv', 'go', 'maven', 'cargo'] as const;

export interface Toolchain {
  manager: (typeof packageManagers)[number];
  /** The file that tells. */
  file: string;
  setup: string;
  test: string;
}

/** The files at a project's top. */
interface ProjectFiles {
  names: string[];
  read(name: string): string | Promise<string>;
}

const VENV = 'python3 -m venv .venv && .venv/bin/pip install pytest';
const PYTEST = '.venv/bin/python -m pytest -v';

/** The surest sign first. */
const SIGNS: [file: string, Toolchain['manager'], setup: string, test: string][] = [
  ['pnpm-lock.yaml', 'pnpm', 'pnpm install --frozen-lockfile', 'pnpm test'],
  ['.yarnrc.yml', 'yarn', 'yarn install --immutable', 'yarn test'],
  ['yarn.lock', 'yarn', 'yarn install --frozen-lockfile', 'yarn test'],
  ['package-lock.json', 'npm', 'npm ci', 'npm test'],
  ['npm-shrinkwrap.json', 'npm', 'npm ci', 'npm test'],
  ['pnpm-workspace.yaml', 'pnpm', 'pnpm install --no-lockfile', 'pnpm test'],
  ['package.json', 'npm', 'npm install --no-package-lock', 'npm test'],
  ['uv.lock', 'uv', 'uv sync --frozen', PYTEST],
  ['pyproject.toml', 'pip', `${VENV} -e .`, PYTEST],
  ['setup.py', 'pip', `${VENV} -e .`, PYTEST],
  ['requirements.txt', 'pip', VENV, PYTEST],
  ['go.mod', 'go', 'go mod download', 'go test -v ./...'],
  ['pom.xml', 'maven', 'mvn -B test -Dmaven.test.failure.ignore', 'mvn -B -o test'],
  ['Cargo.toml', 'cargo', 'cargo fetch', 'cargo test --offline'],
];

const FAMILIES: Partial<Record<Toolchain['manager'], string>> = { pnpm: 'npm', yarn: 'npm', uv: 'pip' };

/** One for each language that the project has files of. */
export async function toolchainsOf({ names, read }: ProjectFiles): Promise<Toolchain[]> {
  const declared = names.includes('package.json') && /"packageManager": *"(\w+)@/.exec(await read('package.json'))?.[1];
  const found = SIGNS.filter(([file]) => names.includes(file)).map(
    ([file, manager, setup, test]): Toolchain => ({ file, manager, setup, test }),
  );
  if ((declared === 'pnpm' || declared === 'yarn') && !found.some(({ manager }) => manager === declared))
    found.unshift({ file: 'package.json', manager: declared, setup: `${declared} install`, test: `${declared} test` });
  const requirements = names.filter((name) =>
    /^(?:(?:dev|test)-)?requirements(?:[-_](?:dev|tests?))?\.txt$/.test(name),
  );
  return found
    .toSorted((a, b) => Number(b.manager === declared) - Number(a.manager === declared))
    .filter((each, _, all) => all.find(({ manager }) => areRivals(manager, each.manager)) === each)
    .map((each) => (each.manager === 'pip' ? { ...each, setup: [each.setup, ...requirements].join(' -r ') } : each));
}

export function filesAtTop(folder: string): ProjectFiles {
  const entries = readdirSync(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isFile()).map(({ name }) => name);
  return { names, read: (name) => readFileSync(join(folder, name), 'utf8') };
}

/** Whether they install the same language's packages. */
export function areRivals(a: Toolchain['manager'], b: Toolchain['manager']): boolean {
  return (FAMILIES[a] ?? a) === (FAMILIES[b] ?? b);
}

/** Sentences that end an error; empty if the project's files tell nothing. */
export function suggestions(toolchains: Toolchain[], flags: ('setup' | 'test')[]): string {
  const said = (toolchain: Toolchain) => flags.map((flag) => `--${flag} '${toolchain[flag]}'`).join(' ');
  return toolchains.map((toolchain) => `\n${toolchain.file} suggests: ${said(toolchain)}`).join('');
}
