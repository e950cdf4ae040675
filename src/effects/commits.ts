import { randomUUID } from 'node:crypto';
import type { Changes } from '../contracts/changes.ts';
import type { Ref } from '../contracts/snapshot.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { importChanges } from '../workspace/editing/content.ts';
import { git } from '../workspace/git/git.ts';
import { importData, importPath, Mode } from '../workspace/git/objects.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { EffectContext } from './effect.ts';

export interface PlannedCommit {
  message: string;
  /** Stored `Changes` that hold the new content of just the paths that this commit touches. */
  changes: Ref;
}

/** Makes a chain's first commit a merge. Its tree is then that of `commit`, with `kept` and its own changes. */
export interface PlannedMerge {
  branch: string;
  commit: string;
  /** What stays as the first parent has it, by paths from the repository's root. The id is null for a file that is gone. */
  kept: { path: string; mode: string; id: string | null }[];
}

export interface CommitChain {
  base: string;
  /** From the repository's root to the snapshot's. */
  prefix: string;
  author: string;
  /** In seconds since 1970. */
  time: number;
  commits: PlannedCommit[];
  merge?: PlannedMerge;
}

/** Writes the commits' objects and no ref. The same chain always gives the same last commit, which is returned. */
export async function writeCommits(
  repository: Repository,
  chain: CommitChain,
  { store }: EffectContext,
): Promise<string> {
  const { base, prefix, author, time, commits, merge } = chain;
  const merging = merge ? await importMerge(repository, merge) : '';
  const scratch = `refs/muster/${randomUUID()}`;

  async function* commands(): AsyncGenerator<string | Buffer> {
    for (const [index, { message, changes }] of commits.entries()) {
      yield `commit ${scratch}\nmark :1\ncommitter ${author} ${time} +0000\n`;
      yield importData(Buffer.from(`${message}\n`));
      if (index === 0) yield `from ${base}\n${merging}`;
      yield* importChanges(store, await getJsonArtifact<Changes>(store, changes), prefix);
    }
    // A branch that is reset to nothing is never written.
    yield `\nget-mark :1\nreset ${scratch}\n\ndone\n`;
  }

  const head = await git(['fast-import', '--quiet', '--done'], { cwd: repository.path, input: commands() });
  return head.toString().trim();
}

async function importMerge(repository: Repository, { commit, kept }: PlannedMerge): Promise<string> {
  const tree = await repository.ask(['rev-parse', '--verify', `${commit}^{tree}`]);
  // Deletions come first, so that a folder can take the place of a file.
  const gone = kept.flatMap(({ path, id }) => (id ? [] : `D ${importPath(path)}\n`));
  const present = kept.flatMap(({ path, mode, id }) => (id ? `M ${mode} ${id} ${importPath(path)}\n` : []));
  return [`merge ${commit}\n`, `M ${Mode.folder} ${tree} ""\n`, ...gone, ...present].join('');
}

export function short(commit: string): string {
  return commit.slice(0, 10);
}
