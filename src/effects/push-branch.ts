import { UsageError } from '../contracts/errors.ts';
import { short } from './commits.ts';
import { type Effect, receiptOf } from './effect.ts';
import { isOwnTip } from './push-update.ts';
import { pushAddress, REMOTE, Remote } from './remote.ts';

interface PushPlan {
  repository: string;
  address: string;
  branch: string;
  head: string;
}

export const pushBranch: Effect<{ branch?: string }, PushPlan> = {
  kind: 'push_branch',
  buildsOn: 'create_branch',
  tool: { description: `Ask to push the run's branch, once it has been created, to ${REMOTE}.`, args: {} },

  async preview(args, { manifest, actions }) {
    const { branch, head } = receiptOf(actions, 'create_branch', args.branch) ?? {};
    const { repository } = manifest.snapshot.origin;
    if (!branch || !head || !repository) throw new UsageError('There is no branch to push yet.');
    const address = await pushAddress({ repository });
    return {
      title: `Push ${branch} to ${address}`,
      plan: { repository, address, branch, head },
      warnings: [],
      facts: [
        ['Remote', address],
        ['Branch', `${branch} at ${short(head)}, with any of its history that the remote lacks`],
      ],
    };
  },

  async apply(plan, attempt) {
    const { address, branch, head } = plan;
    if ((await pushAddress(plan)) !== address) return { stale: `The address of ${REMOTE} has changed.` };
    const remote = await Remote.of(plan.repository, attempt);
    const tip = await remote.tipOf(branch);
    if (tip && tip !== head) throw new UsageError(`${address} already has another branch named ${branch}.`);
    if (!tip) await remote.swap(branch, '', head);
    return receipt(plan);
  },

  async lookUp(plan, attempt) {
    const remote = await Remote.of(plan.repository, attempt);
    return (await remote.tipOf(plan.branch)) === plan.head ? receipt(plan) : undefined;
  },

  async undo(plan, _, attempt) {
    const { address, branch } = plan;
    if ((await pushAddress(plan)) !== address) throw new UsageError(`${REMOTE} is no longer ${address}.`);
    const remote = await Remote.of(plan.repository, attempt);
    const tip = await remote.tipOf(branch);
    if (tip && !isOwnTip(tip, plan, attempt.actions))
      throw new UsageError(`Others have pushed to ${branch} at ${address}.`);
    if (tip) await remote.swap(branch, tip, '');
    return `Deleted ${branch} at ${address}.`;
  },
};

function receipt({ address, branch, head }: PushPlan) {
  return { message: `Pushed ${branch} to ${address}.`, data: { branch, head } };
}
