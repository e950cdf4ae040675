// Muster's own clones of remote repositories, under its home.

import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { shortHash } from '../../store/artifacts.ts';
import { waitForLock } from '../../store/lock.ts';
import { replaceFile } from '../../store/replace-file.ts';
import { withoutCredentials } from './address.ts';
import { GitError, git, transportOf } from './git.ts';
import { Repository } from './repository.ts';
import { locateTarget } from './target.ts';

/** Safe to store and to show: the address has no credentials. */
export interface Remote {
  /** Names the clone's folder under the home. */
  key: string;
  name: string;
  address: string;
  /** A branch, a tag or a commit. By default the remote's own default branch. */
  ref?: string;
  /** The folder inside it that is meant. */
  prefix?: string;
}

const FETCH_MS = 30 * 60_000;
const GIVE_UP_A_STALL = { GIT_HTTP_LOW_SPEED_LIMIT: '1', GIT_HTTP_LOW_SPEED_TIME: '300' };

export function clonesFolder(home: string): string {
  return join(home, 'clones');
}

/** Keeps the address as it was given, in the home alone. Each `owner`, such as a campaign, has clones of its own. */
export async function noteRemote(home: string, owner: string, given: Omit<Remote, 'key'>): Promise<Remote> {
  const address = withoutCredentials(given.address);
  const key = shortHash([owner, address, given.ref, given.name]);
  await mkdir(join(clonesFolder(home), key), { recursive: true, mode: 0o700 });
  if (address !== given.address) await replaceFile(addressFile(home, key), given.address, 0o600);
  else await rm(addressFile(home, key), { force: true });
  return { ...given, key, address };
}

/** Brings the clone to the remote's latest commit, and lends its folder out while nothing else moves it. */
export async function withClone<T>(
  { home, env }: { home: string; env: NodeJS.ProcessEnv },
  remote: Remote,
  signal: AbortSignal | undefined,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = join(clonesFolder(home), remote.key, remote.name);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const lock = await waitForLock(join(dirname(folder), '.lock'), signal);
  try {
    await refresh(folder, remote, { home, env, signal });
    return await use(join(await realpath(folder), remote.prefix ?? ''));
  } finally {
    await lock.release();
  }
}

async function refresh(
  folder: string,
  remote: Remote,
  { home, env, signal }: { home: string; env: NodeJS.ProcessEnv; signal?: AbortSignal },
): Promise<void> {
  const address = await readFile(addressFile(home, remote.key), 'utf8').catch(() => remote.address);
  const deadline = AbortSignal.timeout(FETCH_MS);
  const options = {
    cwd: folder,
    isDetached: true,
    env: { ...GIVE_UP_A_STALL, ...transportOf(env), GIT_ALLOW_PROTOCOL: 'https:http:ssh:git:file' },
    signal: signal ? AbortSignal.any([deadline, signal]) : deadline,
  };
  await checkOutLatest(folder, address, remote.ref, async (...args) => String(await git(args, options))).catch(
    (error) => {
      signal?.throwIfAborted();
      const cause = deadline.aborted ? 'it took over 30 minutes' : causeOf(error);
      throw new UsageError(
        `${remote.address} could not be cloned: ${cause}. Check that \`git clone\` of it asks nothing.`,
      );
    },
  );
}

/** On one line, without credentials. */
function causeOf(error: unknown): string {
  return withoutCredentials(error instanceof GitError ? error.stderr : messageOf(error))
    .replace(/^(fatal|remote|error): /gm, '')
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, 300)
    .replace(/\.$/, '');
}

async function checkOutLatest(
  folder: string,
  address: string,
  ref: string | undefined,
  run: (...args: string[]) => Promise<string>,
) {
  // Under the clone's lock, these can only be left from a git that was killed.
  for (const name of ['index', 'config', 'HEAD']) await rm(join(folder, '.git', `${name}.lock`), { force: true });
  await run('init', '--quiet');
  await run('config', 'remote.origin.url', address);
  await run('config', 'remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*');
  const listed = await run('ls-remote', '--symref', 'origin', ref ? `refs/heads/${ref}` : 'HEAD');
  const branch = ref ? listed && ref : /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listed)?.[1];
  if (!ref && !/^[0-9a-f]+\tHEAD$/m.test(listed))
    throw new Error('it has no default branch, or no commit. Give it a "ref"');
  const wanted = branch ? `refs/heads/${branch}` : (ref ?? 'HEAD');
  await run('fetch', '--quiet', '--no-tags', '--recurse-submodules=no', '--end-of-options', 'origin', wanted);
  const commit = (await run('rev-parse', '--verify', 'FETCH_HEAD^{commit}')).trim();
  await run('checkout', '--quiet', '--force', '--detach', commit);
  await run('clean', '--quiet', '-ffdx');
  if (!branch) return;
  await run('update-ref', `refs/heads/${branch}`, commit);
  await run('symbolic-ref', 'HEAD', `refs/heads/${branch}`);
}

/** A clone that stands for a folder of the user's. Undefined if that has no commit. */
export async function remoteOfFolder(
  home: string,
  owner: string,
  name: string,
  path: string,
): Promise<Remote | undefined> {
  if (!existsSync(path)) return undefined;
  const { repository, commit, prefix } = (await locateTarget(path)).origin;
  if (!repository || !commit) return undefined;
  return noteRemote(home, owner, { name, prefix, ...(await sourceOfCheckout(repository)) });
}

/** Where a folder's fresh commits come from: the remote that its branch pulls from, or else the folder's own repository. */
async function sourceOfCheckout(repository: string): Promise<Pick<Remote, 'address' | 'ref'>> {
  const local = new Repository(repository);
  const branch = await local.currentBranch();
  if (!branch) return { address: repository };
  const [remote, merge] = await Promise.all(
    ['remote', 'merge'].map((key) => local.ask(['config', `branch.${branch}.${key}`])),
  );
  const address = remote && remote !== '.' && merge && (await local.ask(['ls-remote', '--get-url', '--', remote]));
  if (!address) return { address: repository, ref: branch };
  return {
    address: address.startsWith('.') ? join(repository, address) : address,
    ref: merge.replace(/^refs\/heads\//, ''),
  };
}

function addressFile(home: string, key: string): string {
  return join(clonesFolder(home), key, '.address');
}
