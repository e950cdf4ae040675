import type { Preview, Review } from '../contracts/actions.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Action, Receipt } from '../contracts/protocol/actions.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { Repository } from '../workspace/git/repository.ts';
import { type CommitChain, type PlannedCommit, short, writeCommits } from './commits.ts';
import type { Effect, EffectAttempt } from './effect.ts';
import { forgeOf } from './forges/index.ts';
import type { PullPlan } from './open-pull-request.ts';
import { baseRemote, pushAddress, REMOTE, Remote } from './remote.ts';

/** Asking whether the pull request is still open does not wait out a rate limit for longer. */
const PATIENCE_MS = 10_000;

export interface UpdateArgs extends Pick<CommitChain, 'base' | 'time' | 'merge'> {
  /** The id of the action that opened the pull request. */
  opening: string;
  branch: string;
  /** In a few words of Muster's own. */
  cause: string;
  commit: PlannedCommit;
  review: Review;
}

interface UpdatePlan extends CommitChain {
  repository: string;
  address: string;
  branch: string;
  pull: Pick<PullPlan, 'forge' | 'api' | 'repository' | 'head_repo'> & { number: string; url: string };
}

/**
 * Adds one commit to a pull request's branch, if that still is at the commit's first parent. So it only ever fast-forwards.
 * It has no undo of its own: undoing the push deletes the branch with it.
 */
export const pushUpdate: Effect<UpdateArgs, UpdatePlan> = {
  kind: 'push_update',

  async preview({ opening, branch, cause, commit, review, base, time, merge }, { manifest, actions, store }) {
    const { repository, prefix } = manifest.snapshot.origin;
    const opened = actions.find(({ id }) => id === opening);
    const { number, url } = opened?.receipt?.data ?? {};
    if (!repository || !opened || !number || !url) throw new UsageError('There is no pull request to update.');
    const { plan } = await getJsonArtifact<Preview<PullPlan>>(store, opened.digest);
    const pull = {
      forge: plan.forge,
      api: plan.api,
      repository: plan.repository,
      head_repo: plan.head_repo,
      number,
      url,
    };
    const [address, author] = [await pushAddress({ repository }), await new Repository(repository).identity()];
    return {
      ...review,
      title: `Update ${url}, for ${cause}`,
      plan: { repository, address, branch, pull, base, prefix, author, time, merge, commits: [commit] },
      facts: [
        ['Remote', address],
        ['Branch', `${branch}, with one commit on top of ${short(base)}`],
        ['Author', author],
        ...review.facts,
      ],
      text: commit.message,
    };
  },

  async apply(plan, attempt) {
    const { address, branch, base, pull } = plan;
    if ((await pushAddress(plan)) !== address) return { stale: `The address of ${REMOTE} has changed.` };
    // A forge that cannot be asked does not hold the push back: a push neither reopens nor merges.
    const state = await stateOf(pull, attempt).catch(() => 'open');
    if (state !== 'open') return { stale: `The pull request was ${state} first. Nothing was done.` };
    const remote = await Remote.of(plan.repository, attempt);
    if ((await remote.tipOf(branch)) !== base)
      return { stale: 'Someone pushed to the pull request first. Nothing was done.' };
    const head = await writeUpdate(plan, remote, attempt);
    await remote.swap(branch, base, head);
    return receiptFor(plan, head);
  },

  async lookUp(plan, attempt) {
    const remote = await Remote.of(plan.repository, attempt);
    const tip = await remote.tipOf(plan.branch);
    if (!tip || tip === plan.base) return undefined;
    await remote.fetch(plan.branch, tip);
    const repository = new Repository(plan.repository);
    const head = (await repository.resolve(plan.base)) && (await writeUpdate(plan, remote, attempt));
    return head && (await repository.isAncestor(head, tip)) ? receiptFor(plan, head) : undefined;
  },
};

/** Whether nobody but the run has added to a branch since it was pushed at `head`. */
export function isOwnTip(
  tip: string,
  { branch, head }: { branch: string; head: string },
  actions: readonly Action[],
): boolean {
  const updates = actions.flatMap(({ kind, receipt }) => (kind === pushUpdate.kind && receipt ? [receipt.data] : []));
  const updated = updates.reduce((at, data) => (data.branch === branch && data.parent === at && data.head) || at, head);
  return tip === head || tip === updated;
}

async function stateOf(pull: UpdatePlan['pull'], attempt: EffectAttempt): Promise<string> {
  return (await forgeOf(pull, attempt, PATIENCE_MS).get('pulls', pull.number)).state;
}

/** No ref holds what was fetched for the preview, so git may have removed it since. */
async function writeUpdate(plan: UpdatePlan, remote: Remote, attempt: EffectAttempt): Promise<string> {
  const { branch, base, merge, pull } = plan;
  const repository = new Repository(plan.repository);
  if (!(await repository.resolve(base))) await remote.fetch(branch, base);
  if (merge && !(await repository.resolve(merge.commit)))
    await baseRemote(remote, pull).fetch(merge.branch, merge.commit);
  return writeCommits(repository, plan, attempt);
}

function receiptFor({ branch, base: parent, pull }: UpdatePlan, head: string): Receipt {
  return { message: `Pushed ${short(head)} to ${pull.url}`, data: { branch, parent, head } };
}
