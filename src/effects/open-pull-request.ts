import { UsageError } from '../contracts/errors.ts';
import { pullDestination } from './destination.ts';
import { type Effect, receiptOf, receiptsOf } from './effect.ts';
import { closePost, createPost, findPost, PostArgs, type Project, receiptFor } from './github.ts';

interface PullPlan extends Project {
  title: string;
  body: string;
  /** A branch of a fork has its owner and a colon in front. */
  head: string;
  /** The fork, which its owner alone may not identify. */
  head_repo?: string;
  base: string;
}

export const openPullRequest: Effect<{ title: string; body?: string; branch?: string }, PullPlan> = {
  kind: 'open_pull_request',
  buildsOn: 'push_branch',
  tool: { description: "Ask to open a pull request for the run's branch, once it has been pushed.", args: PostArgs },

  async preview({ title: given, body = '', branch }, { manifest, actions, env }) {
    const pushed = receiptOf(actions, 'push_branch', branch)?.branch;
    const title = branch && receiptsOf(actions, 'create_branch').length > 1 ? `${given} (${branch})` : given;
    const base = manifest.checkout?.branch ?? '';
    if (!pushed) throw new UsageError('No branch has been pushed yet.');
    const { project, fork, warnings } = await pullDestination(manifest.snapshot.origin, base, env);
    const head = fork ? `${ownerOf(fork)}:${pushed}` : pushed;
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

  async apply({ api, repository, ...fields }, attempt) {
    return receiptFor('Opened', await createPost({ api, repository }, 'pulls', fields, attempt));
  },

  async lookUp(plan, attempt) {
    const head = plan.head_repo ? plan.head : `${ownerOf(plan.repository)}:${plan.head}`;
    const found = await findPost(plan, 'pulls', { head }, attempt);
    return found && receiptFor('Opened', found);
  },

  undo: (plan, receipt, attempt) => closePost(plan, 'pulls', receipt, attempt),
};

function ownerOf(repository: string): string {
  return repository.slice(0, repository.indexOf('/'));
}
