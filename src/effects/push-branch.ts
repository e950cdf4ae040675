import { UsageError } from '../contracts/errors.ts';
import { DEFAULT_TIMEOUT_MS, withDeadline } from '../tools/deadline.ts';
import { git } from '../workspace/git/git.ts';
import { Repository } from '../workspace/git/repository.ts';
import { short } from './commits.ts';
import { type Effect, type EffectAttempt, receiptOf } from './effect.ts';
import { pushAddress, REMOTE } from './remote.ts';

/** Git is otherwise kept from the user's variables, but needs these to reach their remote. */
const TRANSPORT_VARIABLES = /^GIT_(SSH|SSL|ASKPASS|PROXY|CONFIG_(COUNT|KEY|VALUE))/;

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
    const tip = await remoteTip(plan, attempt);
    if (tip && tip !== head) throw new UsageError(`${address} already has another branch named ${branch}.`);
    if (!tip) await swapRemote(plan, '', head, attempt);
    return receipt(plan);
  },

  async lookUp(plan, attempt) {
    return (await remoteTip(plan, attempt)) === plan.head ? receipt(plan) : undefined;
  },

  async undo(plan, _, attempt) {
    const { address, branch, head } = plan;
    if ((await pushAddress(plan)) !== address) throw new UsageError(`${REMOTE} is no longer ${address}.`);
    const tip = await remoteTip(plan, attempt);
    if (tip && tip !== head) throw new UsageError(`Others have pushed to ${branch} at ${address}.`);
    if (tip) await swapRemote(plan, head, '', attempt);
    return `Deleted ${branch} at ${address}.`;
  },
};

function receipt({ address, branch, head }: PushPlan) {
  return { message: `Pushed ${branch} to ${address}.`, data: { branch, head } };
}

async function remoteTip({ repository, branch }: PushPlan, attempt: EffectAttempt): Promise<string> {
  const ref = `refs/heads/${branch}`;
  // By its push address, which need not be the one that it is fetched from.
  const address = await new Repository(repository).ask(['remote', 'get-url', '--push', REMOTE]);
  const listed = await askRemote(repository, ['ls-remote', '--', address, ref], attempt).catch((error) => {
    throw new UsageError(error.message.replace(/(https?:\/\/)[^/\s]*@/g, '$1'));
  });
  const line = listed.split('\n').find((each) => each.endsWith(`\t${ref}`));
  return line?.split('\t')[0] ?? '';
}

/** The lease makes it a compare-and-swap on the remote. */
async function swapRemote(
  { repository, branch }: PushPlan,
  expected: string,
  value: string,
  attempt: EffectAttempt,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const only = ['--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
  const args = ['push', '--quiet', ...only, `--force-with-lease=${ref}:${expected}`, REMOTE, `${value}:${ref}`];
  await askRemote(repository, args, attempt);
}

/** Git itself would wait for a silent remote for ever. */
async function askRemote(cwd: string, args: string[], attempt: EffectAttempt): Promise<string> {
  const wanted = Object.entries(attempt.env).filter(([name]) => TRANSPORT_VARIABLES.test(name));
  const env = Object.fromEntries(wanted.map(([name, value = '']) => [name, value]));
  return String(await withDeadline(DEFAULT_TIMEOUT_MS, attempt, (signal) => git(args, { cwd, env, signal })));
}
