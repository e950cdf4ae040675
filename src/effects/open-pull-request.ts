import { UsageError } from '../contracts/errors.ts';
import { type Effect, receiptOf, receiptsOf } from './effect.ts';
import { closePost, createPost, findPost, findProject, PostArgs, type Project, receiptFor } from './github.ts';

interface PullPlan extends Project {
  title: string;
  body: string;
  head: string;
  base: string;
}

export const openPullRequest: Effect<{ title: string; body?: string; branch?: string }, PullPlan> = {
  kind: 'open_pull_request',
  buildsOn: 'push_branch',
  tool: { description: "Ask to open a pull request for the run's branch, once it has been pushed.", args: PostArgs },

  async preview({ title: given, body = '', branch }, { manifest, actions, env }) {
    const head = receiptOf(actions, 'push_branch', branch)?.branch;
    const title = branch && receiptsOf(actions, 'create_branch').length > 1 ? `${given} (${branch})` : given;
    const base = manifest.checkout?.branch;
    if (!head) throw new UsageError('No branch has been pushed yet.');
    if (!base) throw new UsageError('The run was launched on no branch, so a pull request would have none to go into.');
    const project = await findProject(manifest.snapshot.origin, env);
    return {
      title: `Open the pull request "${title}" in ${project.repository}`,
      plan: { ...project, title, body, head, base },
      warnings: [],
      facts: [
        ['Project', `${project.repository} at ${project.api}`],
        ['Merges', `${head} into ${base}`],
      ],
      text: body,
    };
  },

  async apply({ api, repository, ...fields }, attempt) {
    return receiptFor('OpenedRun', await createPost({ api, repository }, 'pulls', fields, attempt));
  },

  async lookUp(plan, attempt) {
    const [owner] = plan.repository.split('/');
    const found = await findPost(plan, 'pulls', { head: `${owner}:${plan.head}` }, attempt);
    return found && receiptFor('OpenedRun', found);
  },

  undo: (plan, receipt, attempt) => closePost(plan, 'pulls', receipt, attempt),
};
