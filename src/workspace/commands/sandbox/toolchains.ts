// Which parts of the machine a sandboxed command may read. Everything is allowed by name, so that a credential file
// that nobody thought of stays out of sight.

import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { isWithin, outermost } from '../../paths.ts';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/nix/store', '/gnu/store'];
const SYSTEM_SETTINGS =
  /^(?:alternatives|ld\.so\..*|ld-musl.*|passwd|group|hosts|host\.conf|nsswitch\.conf|localtime|timezone|locale\..*|os-release|protocols|services|mime\.types|fonts|java.*|python[\d.]*|perl|php|debian_version)$/;
const CERTIFICATES = ['/etc/ssl/certs', '/etc/ssl/openssl.cnf', '/etc/pki/ca-trust', '/etc/crypto-policies'];
/** Debian's Maven does not start without these. Its settings.xml may hold passwords. */
const MAVEN = ['/etc/maven/m2.conf', '/etc/maven/logging'];
const PROGRAM_FOLDER = /^(?:s?bin|shims|condabin)$/;
/** What programs need from beside their own folder. */
const PARTS =
  /^(?:s?bin|shims|lib(?:32|64|exec)?|include|share|versions?|alias|plugins|installs|tools|toolchains|registry|pkg|src|api|conf|boot|jmods|release|pyenv\.d|rbenv\.d|pyvenv\.cfg|conda-meta|envs|Cellar|Frameworks|opt|go\.env|VERSION|.*-linux-gnu)$/;
/** Of Homebrew and conda. Node does not start if it is refused OpenSSL's settings. Private keys may lie beside them. */
const OPENSSL_FOLDER = /^(?:openssl.*|ca-certificates)$/;
const OPENSSL_FILES = ['openssl.cnf', 'cert.pem', 'cacert.pem'];
/** What toolchains keep elsewhere under the home. */
const HOME_PARTS = ['.tool-versions', 'go/pkg/mod', '.m2/repository', '.cache/node/corepack', '.cargo/git/checkouts'];

export function readablePaths(env: NodeJS.ProcessEnv): string[] {
  const home = env.HOME ?? homedir();
  const isSystem = (path: string) => SYSTEM.some((folder) => isWithin(path, folder));
  const onPath = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder) && existsSync(folder));
  const programs = onPath.flatMap((folder) => [folder, realpathSync(folder)]).filter((folder) => !isSystem(folder));
  const linked = [...programs, '/usr/local/bin'].flatMap(linkTargets).filter((path) => !isSystem(path));
  // A formula that Homebrew has not linked still loads its libraries from Homebrew's prefix.
  const brewed = [...programs, ...linked].flatMap((path) => /^(.+)\/Cellar\//.exec(path)?.[1]?.concat('/bin') ?? []);
  const rustup = env.RUSTUP_HOME ?? join(home, '.rustup');
  const pnpmHomes = [env.PNPM_HOME ?? [], join(home, '.local/share/pnpm'), join(home, 'Library/pnpm')].flat();
  const toolchains = [
    ...[...new Set([...programs, ...linked, ...brewed])].flatMap((path) => [path, ...partsBeside(path, home)]),
    ...HOME_PARTS.map((part) => join(home, part)),
    ...['toolchains', 'settings.toml'].map((part) => join(rustup, part)),
    // Here pnpm keeps the version of itself that a project asks for.
    ...pnpmHomes.map((folder) => join(folder, '.tools')),
    ...(env.GOMODCACHE ? [env.GOMODCACHE] : []),
    ...(env.GOPATH ?? '')
      .split(delimiter)
      .filter(isAbsolute)
      .map((folder) => join(folder, 'pkg/mod')),
  ];
  const settings = namesIn('/etc').filter((name) => SYSTEM_SETTINGS.test(name));
  const all = [...SYSTEM, ...CERTIFICATES, ...MAVEN, ...settings.map((name) => join('/etc', name))];
  return outermost([...all, ...toolchains.filter((path) => !isWithin(home, path))].filter(existsSync));
}

function partsBeside(folder: string, home: string): string[] {
  const root = dirname(folder);
  if (!PROGRAM_FOLDER.test(basename(folder)) || isWithin(home, root)) return [];
  // All of a user's programs keep their data in ~/.local/share.
  if (root === join(home, '.local')) return [join(root, 'lib')];
  return [...namesIn(root).flatMap((name) => (PARTS.test(name) ? [join(root, name)] : [])), ...opensslFiles(root)];
}

function opensslFiles(root: string): string[] {
  const names = namesIn(join(root, 'etc')).filter((name) => OPENSSL_FOLDER.test(name));
  const folders = [join(root, 'ssl'), ...names.map((name) => join(root, 'etc', name))];
  return folders.flatMap((folder) => OPENSSL_FILES.map((file) => join(folder, file)));
}

/** Where the folder's links lead: to another folder of programs, or else to one file. */
function linkTargets(folder: string): string[] {
  const links = entriesIn(folder).filter((entry) => entry.isSymbolicLink() && existsSync(join(folder, entry.name)));
  return links.map(({ name }) => {
    const target = realpathSync(join(folder, name));
    return PROGRAM_FOLDER.test(basename(dirname(target))) ? dirname(target) : target;
  });
}

function namesIn(folder: string): string[] {
  return entriesIn(folder).map(({ name }) => name);
}

function entriesIn(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // What the user cannot list is no toolchain of theirs.
    return [];
  }
}
