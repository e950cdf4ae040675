import { UsageError } from '../contracts/errors.ts';
import { pullDestination } from './destination.ts';
import { type Effect, type EffectAttempt, receiptOf, receiptsOf } from './effect.ts';
import { type Branches, ownerOf, type PostDraft, type Project } from './forges/forge.ts';
import { bodyFor, closePost, findPost, openPost, PostArgs } from './posts.ts';
import { isOwnTip } from './push-update.ts';
import { Remote } from './remote.ts';

export interface PullPlan extends Project, Branches {
  title: string;
  body: string;
}

export const openPullRequest: Effect<{ title: string; body?: string; branch?: string }, PullPlan> = {
  kind: 'open_pull_request',
  buildsOn: 'push_branch',
  tool: { description: "Ask to open a pull request for the run's branch, once it has been pushed.", args: PostArgs },

  async preview({ title: given, body: text = '', branch }, { manifest, actions, env }) {
    const pushed = receiptOf(actions, 'push_branch', branch)?.branch;
    const title = branch && receiptsOf(actions, 'create_branch').length > 1 ? `${given} (${branch})` : given;
    const base = manifest.checkout?.branch ?? '';
    if (!pushed) throw new UsageError('No branch has been pushed yet.');
    const { project, fork, warnings } = await pullDestination(manifest.snapshot.origin, base, env);
    const head = fork ? `${ownerOf(fork)}:${pushed}` : pushed;
    const body = bodyFor(project, text);
    return {
      title: `Open the pull request "${title}" in ${project.repository}`,
      plan: { ...project, title, body, head, head_repo: fork, base },
      warnings,
      facts: [
        ['Project', `${project.repository} at ${project.api}`],
        ['Merges', `${head} into ${base}`],
      ],
      text: body,
    };
  },

  apply: (plan, attempt) => openPost(plan, draftOf(plan), attempt),
  lookUp: (plan, attempt) => findPost(plan, draftOf(plan), attempt),
  undo: (plan, receipt, attempt) => closePost(plan, 'pulls', receipt, attempt, () => hasOthersCommits(plan, attempt)),
};

async function hasOthersCommits(plan: PullPlan, attempt: EffectAttempt): Promise<boolean> {
  const { branch, head } = receiptOf(attempt.actions, 'push_branch', plan.head.split(':').at(-1)) ?? {};
  const { repository } = attempt.manifest.snapshot.origin;
  if (!branch || !head || !repository) return false;
  const tip = await (await Remote.of(repository, attempt)).tipOf(branch);
  return Boolean(tip) && !isOwnTip(tip, { branch, head }, attempt.actions);
}

function draftOf({ title, body, head, head_repo, base }: PullPlan): PostDraft {
  return { title, body, branches: { head, head_repo, base } };
}
