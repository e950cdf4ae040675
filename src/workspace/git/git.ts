import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { hasCode, UsageError } from '../../contracts/errors.ts';

export interface GitOptions {
  cwd?: string;
  /** One of Muster's own repositories, for which the user's configuration is not read at all. */
  gitDir?: string;
  input?: string | Uint8Array | AsyncIterable<string | Uint8Array>;
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** It gets no terminal, and `signal` also ends the programs that it starts, such as ssh. */
  isDetached?: boolean;
}

export class GitError extends Error {
  override readonly name = 'GitError';

  constructor(
    command: string,
    readonly status: number | null,
    readonly stderr: string,
  ) {
    super(`git ${command} failed: ${stderr.trim() || `exit status ${status}`}`);
  }
}

/** Git is not let fetch what a partial clone lacks, since that would write to the user's repository. */
export class PartialCloneError extends UsageError {
  constructor(folder = '.') {
    super(
      `${folder} is a partial clone that lacks some of its files. ` +
        'Check them all out (`git sparse-checkout disable`), or clone it without --filter.',
    );
  }
}

/** The first in which GIT_CONFIG_GLOBAL keeps the user's settings away from Muster's own repositories. */
const OLDEST_MINOR = 32;

/** Git takes this name on every platform. On Windows it cannot open Node's `devNull` as a configuration. */
const NO_CONFIG = '/dev/null';

const SETTINGS = [
  `core.hooksPath=${devNull}`,
  `core.attributesFile=${devNull}`,
  'core.fsmonitor=false',
  'core.autocrlf=false',
  'core.quotePath=false',
  'color.ui=false',
  'commit.gpgSign=false',
  'tag.gpgSign=false',
  'log.showSignature=false',
  'diff.autoRefreshIndex=false',
  'gc.auto=0',
  'maintenance.auto=false',
];
const ENVIRONMENT = {
  LC_ALL: 'C',
  MUSTER_BLANK: '',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_LAZY_FETCH: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
};
/** These say where the user's ignore file and trusted folders are set. */
const INHERITED = /^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$/;
const TRANSPORT_VARIABLES = /^GIT_(SSH|SSL|ASKPASS|PROXY|CONFIG_(COUNT|KEY|VALUE))/;
const COMMANDS_THAT_DIFF = /^(diff|log|show)$/;
const COMMANDS_THAT_FILTER = /^(add|apply|archive|checkout.*|diff(-files|-index)?|hash-object|status|worktree)$/;

/** Runs git, out of reach of hooks, filters and the like, and returns its output. `args` starts with the command. */
export async function git(args: string[], options: GitOptions = {}): Promise<Buffer> {
  const [command = '', ...rest] = args;
  const noFilters = !options.gitDir && COMMANDS_THAT_FILTER.test(command) ? await filtersOff(options) : [];
  const noDrivers = COMMANDS_THAT_DIFF.test(command) ? ['--no-ext-diff', '--no-textconv'] : [];
  const child = spawnGit([...noFilters, command, ...noDrivers, ...rest], options);
  const [output, exit, fed] = await Promise.allSettled([
    buffer(child.stdout),
    exitOf(child, command, options),
    feed(child, options.input),
  ]);
  // Git's complaint about input that broke off would hide why it broke off.
  if (fed.status === 'rejected') throw fed.reason;
  if (exit.status === 'rejected') throw exit.reason;
  if (output.status === 'rejected') throw output.reason;
  return output.value;
}

/** Returns git's version. An older one would fail later and obscurely, or ignore what keeps it safe. */
export async function requireGit(): Promise<string> {
  const [found = 'unknown', major, minor] = /(\d+)\.(\d+)\S*/.exec((await git(['version'])).toString()) ?? [];
  if (Number(major) > 2 || (Number(major) === 2 && Number(minor) >= OLDEST_MINOR)) return found;
  throw new UsageError(`Muster needs git 2.${OLDEST_MINOR} or later, and this is ${found}. Install a newer one.`);
}

/** For commands that answer "no" or "none" by exit status 1. */
export function emptyOnStatus1(error: unknown): Buffer {
  if (error instanceof GitError && error.status === 1) return Buffer.alloc(0);
  throw error;
}

/** Git is otherwise kept from the user's variables, but needs some of them to reach their remote. */
export function transportOf(env: NodeJS.ProcessEnv): Record<string, string> {
  const wanted = Object.entries(env).filter(([name]) => TRANSPORT_VARIABLES.test(name));
  return Object.fromEntries(wanted.map(([name, value = '']) => [name, value]));
}

export function spawnGit(
  args: string[],
  { cwd, gitDir, env, signal, isDetached }: GitOptions,
): ChildProcessWithoutNullStreams {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name) || INHERITED.test(name));
  const own = gitDir && { GIT_DIR: gitDir, GIT_CONFIG_GLOBAL: NO_CONFIG, GIT_CONFIG_NOSYSTEM: '1' };
  const detached = isDetached && process.platform !== 'win32';
  const child = spawn('git', [...[...SETTINGS, ...trustedFolders()].flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...ENVIRONMENT, ...own, ...env },
    signal,
    detached,
    windowsHide: true,
  });
  if (detached) child.once('exit', () => signal?.aborted && endGroup(child));
  return child;
}

function endGroup({ pid }: ChildProcessWithoutNullStreams): void {
  try {
    if (pid) process.kill(-pid);
  } catch {
    // Nothing of it is left.
  }
}

/** The environment's own configuration is kept from git, but for its `safe.directory`. */
function trustedFolders(): string[] {
  const { env } = process;
  const counted = Array.from(
    { length: Math.min(Number(env.GIT_CONFIG_COUNT) || 0, 1000) },
    (_, index) => `${env[`GIT_CONFIG_KEY_${index}`]}=${env[`GIT_CONFIG_VALUE_${index}`] ?? ''}`,
  );
  // What `git -c` hands down: shell-quoted words, each 'key'='value' or 'key=value'.
  const words = env.GIT_CONFIG_PARAMETERS?.match(/(?:'[^']*'|\\.|=)+/g) ?? [];
  const handedDown = words.map((word) => word.replace(/'([^']*)'|\\(.)/g, '$1$2'));
  return [...counted, ...handedDown].filter((setting) => /^safe\.directory=/i.test(setting));
}

/** Resolves when the process has ended well. */
export async function exitOf(child: ChildProcessWithoutNullStreams, command: string, { cwd }: GitOptions) {
  const ended = new Promise<number | null>((resolve, reject) => child.once('error', reject).once('close', resolve));
  const [status, stderr] = await Promise.all([ended, text(child.stderr)]).catch((error) => {
    if (!hasCode(error, 'ENOENT')) throw error;
    if (cwd && !existsSync(cwd)) throw new UsageError(`The folder ${cwd} does not exist. Check the path.`);
    throw new UsageError('Muster needs git, which is not on the PATH. Install it from https://git-scm.com/downloads.');
  });
  if (status === 0) return;
  if (stderr.includes('from promisor remote')) throw new PartialCloneError(cwd);
  const distrusted = /dubious ownership in repository at '(.*)'/.exec(stderr)?.[1];
  if (!distrusted) throw new GitError(command, status, stderr);
  throw new UsageError(
    `Git refuses ${distrusted} because another user owns it. ` +
      'If you trust it, add its path with `git config --global --add safe.directory PATH`.',
  );
}

async function feed(child: ChildProcessWithoutNullStreams, input: GitOptions['input'] = ''): Promise<void> {
  const chunks = typeof input === 'string' || input instanceof Uint8Array ? [input] : input;
  await pipeline(chunks, child.stdin).catch((error) => {
    // Git stopped reading, and its exit status says why.
    if (!hasCode(error, 'EPIPE', 'EOF', 'ECONNRESET', 'ERR_STREAM_PREMATURE_CLOSE', 'ERR_STREAM_DESTROYED'))
      throw error;
  });
}

/** Git has no switch for all filters, so each configured one is blanked. */
async function filtersOff({ cwd, env }: GitOptions): Promise<string[]> {
  const query = ['config', '-z', '--name-only', '--get-regexp', '^filter\\.'];
  const names = (await git(query, { cwd, env }).catch(emptyOnStatus1)).toString().split('\0').filter(Boolean);
  return names.map((name) => `--config-env=${name}=MUSTER_BLANK`);
}
