import { messageOf, UsageError } from '../contracts/errors.ts';
import type { Origin } from '../contracts/snapshot.ts';
import { DEFAULT_TIMEOUT_MS, withDeadline } from '../tools/deadline.ts';
import { withoutCredentials } from '../workspace/git/address.ts';
import { GitError, git, transportOf } from '../workspace/git/git.ts';
import { Repository } from '../workspace/git/repository.ts';

export const REMOTE = 'origin';

interface Access {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  /** An action's, if it is for one. */
  key?: string;
}

/** Where a push goes, without any credentials that the address holds. */
export async function pushAddress({ repository }: Pick<Origin, 'repository'>): Promise<string> {
  const urls =
    repository &&
    (await new Repository(repository).ask(['remote', 'get-url', '--push', '--all', REMOTE]).catch(() => ''));
  if (!urls) throw new UsageError(`The repository has no remote named ${REMOTE}. Add one with \`git remote add\`.`);
  if (urls.includes('\n')) throw new UsageError(`The remote ${REMOTE} has several push addresses. Leave it one.`);
  return withoutCredentials(urls);
}

/** A remote, as the user's repository reaches it. */
export class Remote {
  private constructor(
    private readonly repository: string,
    /** With any credentials that it holds. */
    private readonly address: string,
    private readonly access: Access,
  ) {}

  /** By its push address, which need not be the one that it is fetched from. */
  static async of(repository: string, access: Access): Promise<Remote> {
    return new Remote(
      repository,
      await new Repository(repository).ask(['remote', 'get-url', '--push', REMOTE]),
      access,
    );
  }

  /** Another project on the same host, such as a fork's parent. It can only be read. */
  sibling(own: string, other: string): Pick<Remote, 'tipOf' | 'fetch'> {
    const at = this.address.toLowerCase().lastIndexOf(own.toLowerCase());
    if (at < 0)
      throw new UsageError(`The address of ${REMOTE} does not name ${own}, so ${other} cannot be found from it.`);
    const address = this.address.slice(0, at) + other + this.address.slice(at + own.length);
    return new Remote(this.repository, address, this.access);
  }

  /** Empty if there is no such branch. */
  async tipOf(branch: string): Promise<string> {
    const ref = `refs/heads/${branch}`;
    const listed = await this.read(['ls-remote', '--', this.address, ref]);
    const line = listed.split('\n').find((each) => each.endsWith(`\t${ref}`));
    return line?.split('\t')[0] ?? '';
  }

  /** Brings a commit of a branch into the repository, as objects alone: no ref, and not FETCH_HEAD either. */
  async fetch(branch: string, commit: string): Promise<void> {
    const repository = new Repository(this.repository);
    await repository.checkBranchName(branch);
    const only = [
      '--no-tags',
      '--no-prune',
      '--no-write-fetch-head',
      '--no-write-commit-graph',
      '--recurse-submodules=no',
    ];
    await this.read(['fetch', '--quiet', ...only, '--refmap=', '--', this.address, `refs/heads/${branch}`]);
    if (!(await repository.resolve(commit))) throw new UsageError(`${branch} has just been rewritten on the remote.`);
  }

  /** The lease makes it a compare-and-swap on the remote. An empty value is a branch that does not exist. */
  async swap(branch: string, expected: string, value: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    const only = ['--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
    await this.ask(['push', '--quiet', ...only, `--force-with-lease=${ref}:${expected}`, REMOTE, `${value}:${ref}`]);
  }

  private read(args: string[]): Promise<string> {
    return this.ask(args).catch((error) => {
      throw new UsageError(messageOf(error));
    });
  }

  /** Git itself would wait for a silent remote for ever. */
  private async ask(args: string[]): Promise<string> {
    const options = { cwd: this.repository, env: transportOf(this.access.env) };
    const run = (signal: AbortSignal) =>
      git(args, { ...options, signal }).catch((error) => {
        // Git quotes the user's name in an address, and that may be a token.
        throw error instanceof GitError ? new Error(withoutCredentials(error.message)) : error;
      });
    return String(await withDeadline(DEFAULT_TIMEOUT_MS, this.access, run));
  }
}

/** Where the branch that a pull request goes into is fetched from. */
export function baseRemote(
  remote: Remote,
  { repository, head_repo: fork }: { repository: string; head_repo?: string },
) {
  return fork ? remote.sibling(fork, repository) : remote;
}
