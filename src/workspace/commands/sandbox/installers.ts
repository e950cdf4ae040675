// What a sandboxed `setup` is shown of the package managers' files. As with toolchains, everything is allowed by name.

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../../paths.ts';

const NETWORK = [
  ...['/etc/resolv.conf', '/etc/gai.conf', '/etc/ssl/cert.pem', '/etc/ca-certificates'],
  ...['/etc/pki/tls/certs', '/etc/pki/tls/cert.pem', '/etc/pki/java'],
];
const IN_ETC = ['npmrc', 'pip.conf', 'xdg/pip/pip.conf', 'uv/uv.toml', 'xdg/uv/uv.toml', 'maven/settings.xml'];
const IN_HOME = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.pip/pip.conf'],
  ...['.m2/settings.xml', '.m2/settings-security.xml', '.m2/toolchains.xml'],
];
const IN_CONFIG_HOME = ['pnpm/rc', 'pnpm/config.yaml', 'pip/pip.conf', 'uv/uv.toml', 'go/env'];
/** Not credentials.toml, whose token can publish. */
const IN_CARGO_HOME = ['config.toml', 'config'];
const NAMES_SETTINGS = /^(?:npm_config_(?:user|global)config|(?:PIP|UV)_CONFIG_FILE|GOENV)$/i;
/** A variable or a setting whose value is certificates, constraints or a folder of packages. */
const NAMES_FILES =
  /(?:^|[-_])(?:(?:https)?ca[-_]?(?:file(?:[-_]?path)?|info|path|bundle|certs)|cert(?:[-_](?:file|dir))?|find[-_]links|index[-_]url|constraint)$/i;
const SETTING = /^[ \t]*([\w-]+)[ \t]*[=: ](.*(?:\r?\n[ \t]+[^=\r\n]+$)*)/gm;
const MAX_SETTINGS_BYTES = 1024 * 1024;
const CACHES_IN_HOME = [
  '.m2/repository',
  '.m2/wrapper',
  '.cache/node/corepack',
  '.yarn/berry/cache',
  '.local/share/uv/python',
];

/** The user's settings for npm, pnpm, yarn, pip, uv, Go, Maven and Cargo, the files that those name, and what a network needs. */
export function installerSettings(env: NodeJS.ProcessEnv): string[] {
  const home = env.HOME ?? homedir();
  const under = (folder: string, names: string[]) => names.map((name) => join(folder, name));
  const valuesOf = (names: RegExp) =>
    Object.entries(env).flatMap(([name, value = '']) => (names.test(name) ? value : []));
  const files = [
    ...under('/etc', IN_ETC),
    ...under(home, IN_HOME),
    ...under(env.XDG_CONFIG_HOME ?? join(home, '.config'), IN_CONFIG_HOME),
    ...under(cargoHome(env), IN_CARGO_HOME),
    // A version manager's npm has its global settings beside its programs.
    ...(env.PATH ?? '').split(delimiter).map((folder) => join(folder, '../etc/npmrc')),
    ...valuesOf(NAMES_SETTINGS),
  ].filter((path) => isAbsolute(path) && existsSync(path) && statSync(path).isFile());
  const named = [...valuesOf(NAMES_FILES), ...files.flatMap(filesNamedIn)].flatMap((value) => pathsIn(value, home));
  const holdsHome = (path: string) => [path, realpathSync(path)].some((each) => isWithin(home, each));
  const paths = [...NETWORK, ...files, ...named].filter((path) => existsSync(path) && !holdsHome(path));
  return [...new Set(paths.map((path) => resolve(path)))];
}

/** Where package managers put what later commands need, outside the project. */
export function packageCaches(env: NodeJS.ProcessEnv): string[] {
  const home = env.HOME ?? homedir();
  const goPath = env.GOPATH?.split(delimiter)[0] ?? join(home, 'go');
  return [
    ...CACHES_IN_HOME.map((path) => join(home, path)),
    ...['registry', 'git/db', 'git/checkouts'].map((path) => join(cargoHome(env), path)),
    env.GOMODCACHE ?? join(goPath, 'pkg/mod'),
    join(env.PNPM_HOME ?? join(home, '.local/share/pnpm'), '.tools'),
  ].filter(isAbsolute);
}

function cargoHome(env: NodeJS.ProcessEnv): string {
  return env.CARGO_HOME ?? join(env.HOME ?? homedir(), '.cargo');
}

/** INI, TOML and YAML are alike enough for this. */
function filesNamedIn(file: string): string[] {
  try {
    const text = statSync(file).size <= MAX_SETTINGS_BYTES ? readFileSync(file, 'utf8') : '';
    return [...text.matchAll(SETTING)].flatMap(([, name = '', value = '']) => (NAMES_FILES.test(name) ? value : []));
  } catch {
    // What the user cannot read, their package manager cannot either.
    return [];
  }
}

/** The value may be one path with spaces in it, or a list. */
function pathsIn(value: string, home: string): string[] {
  const plain = value.replace(/^\s*=|["'[\]]|file:\/\//g, '').trim();
  const paths = [
    plain,
    ...plain.split(/[\s,]+/).flatMap((word) => (/^\w+:\/\//.test(word) ? [] : word.split(delimiter))),
  ];
  return paths.map((path) => path.replace(/^(?:~|\$\{HOME\})(?=\/)/, home)).filter(isAbsolute);
}
