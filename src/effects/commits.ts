import { randomUUID } from 'node:crypto';
import type { Changes } from '../contracts/changes.ts';
import type { Ref } from '../contracts/snapshot.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { importChanges } from '../workspace/editing/content.ts';
import { git } from '../workspace/git/git.ts';
import { importData } from '../workspace/git/objects.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { EffectContext } from './effect.ts';

export interface PlannedCommit {
  message: string;
  /** Stored `Changes` that hold the new content of just the paths that this commit touches. */
  changes: Ref;
}

export interface CommitChain {
  base: string;
  /** From the repository's root to the snapshot's. */
  prefix: string;
  author: string;
  /** In seconds since 1970. */
  time: number;
  commits: PlannedCommit[];
}

/** Writes the commits' objects and no ref. The same chain always gives the same last commit, which is returned. */
export async function writeCommits(
  repository: Repository,
  chain: CommitChain,
  { store }: EffectContext,
): Promise<string> {
  const { base, prefix, author, time, commits } = chain;
  const scratch = `refs/muster/${randomUUID()}`;

  async function* commands(): AsyncGenerator<string | Buffer> {
    for (const [index, { message, changes }] of commits.entries()) {
      yield `commit ${scratch}\nmark :1\ncommitter ${author} ${time} +0000\n`;
      yield importData(Buffer.from(`${message}\n`));
      if (index === 0) yield `from ${base}\n`;
      yield* importChanges(store, await getJsonArtifact<Changes>(store, changes), prefix);
    }
    // A branch that is reset to nothing is never written.
    yield `\nget-mark :1\nreset ${scratch}\n\ndone\n`;
  }

  const head = await git(['fast-import', '--quiet', '--done'], { cwd: repository.path, input: commands() });
  return head.toString().trim();
}

export function short(commit: string): string {
  return commit.slice(0, 10);
}
