import { z } from 'zod';
import type { Preview, Review } from '../contracts/actions.ts';
import type { Changes } from '../contracts/changes.ts';
import { counted, someOf } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Ref } from '../contracts/snapshot.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { deltaOf } from '../workspace/editing/delta.ts';
import { mergeFiles } from '../workspace/editing/merge.ts';
import { Repository } from '../workspace/git/repository.ts';
import { changesUpTo } from '../workspace/git/upstream.ts';
import { type CommitChain, type PlannedCommit, short, writeCommits } from './commits.ts';
import type { Effect, EffectContext } from './effect.ts';

/** The lead can choose only the name. The rest comes from the run's record. */
export interface BranchArgs {
  branch: string;
  commits: PlannedCommit[];
  review: Review;
  /** The commit that a rebase has put it on. */
  base?: string;
}

interface BranchPlan extends CommitChain {
  repository: string;
  branch: string;
  /** The branch that the run was launched on, and where it stood when the person was asked. */
  onto: { branch: string; tip: string } | null;
}

export const createBranch: Effect<BranchArgs, BranchPlan> = {
  kind: 'create_branch',
  tool: {
    description: 'The run always ends by asking for a branch with its changes. Call this only to give it another name.',
    args: { branch: z.string().max(200) },
  },

  async preview({ branch: wanted, commits, review, base: rebased }, context) {
    const { manifest } = context;
    const { repository: path, commit: launchedAt, prefix } = manifest.snapshot.origin;
    const base = rebased ?? launchedAt;
    const repository = new Repository(path ?? '');
    if (!path || !base || !(await repository.resolve(base))) {
      throw new UsageError(`The commit that the run began from is no longer in ${path}.`);
    }
    await repository.checkBranchName(wanted);
    const branch = await repository.freeBranchName(wanted);
    const launchedOn = manifest.checkout?.branch;
    const onto = launchedOn ? { branch: launchedOn, tip: await repository.resolve(`refs/heads/${launchedOn}`) } : null;
    const author = await repository.identity();
    const time = Math.floor(Date.parse(manifest.createdAt) / 1000);
    const moved = onto?.tip && onto.tip !== base ? [await describeMove(review, base, onto, context)] : [];
    return {
      ...review,
      title: `Create the branch ${branch}, with ${counted(commits.length, 'commit')}`,
      plan: { repository: path, branch, onto, base, prefix, author, time, commits },
      warnings: [...review.warnings, ...moved, ...(branch === wanted ? [] : [`The name ${wanted} is taken.`])],
      facts: [['Repository', path], ['Branch', `${branch}, from ${short(base)}`], ['Author', author], ...review.facts],
    };
  },

  repeatable: true,

  async apply(plan, attempt) {
    const { branch, onto } = plan;
    const repository = new Repository(plan.repository);
    const ref = `refs/heads/${branch}`;
    const existing = await repository.resolve(ref);
    if (!existing && onto && (await repository.resolve(`refs/heads/${onto.branch}`)) !== onto.tip) {
      return { stale: `${onto.branch} moved after the action was requested.` };
    }
    const head = await writeCommits(repository, plan, attempt);
    // A branch that holds these very commits was made by an earlier attempt.
    const isOurs = existing
      ? await repository.isAncestor(head, existing)
      : !(await repository.branchInTheWay(branch)) &&
        (await repository.swapRef(ref, '', head, `muster: ${attempt.key}`));
    if (!isOurs) return { stale: `The name ${branch} was taken after the action was requested.` };
    return { message: `Created ${branch} at ${short(head)}.`, data: { branch, head } };
  },

  async undo({ repository: path, branch }, { data: { head = '' } }) {
    const repository = new Repository(path);
    const ref = `refs/heads/${branch}`;
    const tip = await repository.resolve(ref);
    if (tip && tip !== head) throw new UsageError(`${branch} has had other commits since it was created.`);
    if ((await repository.ask(['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${ref}`)) {
      throw new UsageError(`${branch} is checked out. Switch to another branch first.`);
    }
    const holders = ['for-each-ref', '--format=%(refname)', `--contains=${head}`, 'refs/heads', 'refs/tags'];
    const descendant = (await repository.ask(holders)).split('\n').find((name) => name && name !== ref);
    if (descendant) throw new UsageError(`${descendant} builds on ${branch}. Revert its commits there instead.`);
    if (tip && !(await repository.swapRef(ref, head, '', 'muster: undo')))
      throw new UsageError(`${branch} has just moved.`);
    return `Deleted ${branch}, which was at ${short(head)}.`;
  },
};

type Reader = Pick<EffectContext, 'manifest' | 'store' | 'workspace'>;

/** What the preview cannot say: that the launch's branch has moved since. */
export async function movedSince(preview: Preview, context: Reader): Promise<string[]> {
  const { repository, base, onto } = preview.plan as BranchPlan;
  const tip = onto && (await new Repository(repository).resolve(`refs/heads/${onto.branch}`));
  if (!tip || tip === onto.tip || tip === base) return [];
  return [`${await describeMove(preview, base, { ...onto, tip }, context)} If you approve, you are asked once more.`];
}

/** Nothing is written to the user's repository, which `git merge-tree` would do. */
async function describeMove(
  review: Review,
  from: string,
  { branch, tip }: NonNullable<BranchPlan['onto']>,
  { manifest, store, workspace }: Reader,
): Promise<string> {
  const draftOf = async (ref?: Ref) => workspace.draft(ref ? await getJsonArtifact<Changes>(store, ref) : {});
  const [base, ours] = [await draftOf(review.base), await draftOf(review.changes)];
  const changed = deltaOf(base.changes, ours.changes);
  const upstream = await changesUpTo(store, manifest.snapshot.origin, tip, (path) => Object.hasOwn(changed, path));
  const merged = await mergeFiles(store, base, ours, await workspace.draft(upstream));
  const clashing = merged.flatMap(({ origin, updates }) => (updates ? [] : origin));
  return (
    `${branch} has moved since the launch. The branch starts from ${short(from)}, on which it was tested. ` +
    `${mergeOutcome(clashing, upstream)}. \`muster revise --rebase\` puts it on ${short(tip)} and tests it there.`
  );
}

function mergeOutcome(clashing: string[], upstream: Changes): string {
  if (clashing.length === 0) return 'It still merges cleanly';
  return clashing.every((path) => upstream[path] === null)
    ? `It merges only if git can follow where these have gone: ${someOf(clashing)}`
    : `It no longer merges: it conflicts in ${someOf(clashing)}`;
}
