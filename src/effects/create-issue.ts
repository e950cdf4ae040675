import { issueDestination } from './destination.ts';
import type { Effect } from './effect.ts';
import { closePost, createPost, findPost, PostArgs, type Project, receiptFor } from './github.ts';

interface IssuePlan extends Project {
  title: string;
  body: string;
}

const CLOCK_SKEW_MS = 3_600_000;

export const createIssue: Effect<{ title: string; body?: string }, IssuePlan> = {
  kind: 'create_issue',
  tool: {
    description: "Ask to open an issue in the repository's GitHub project. The body is Markdown.",
    args: PostArgs,
  },

  async preview({ title, body = '' }, { manifest, env }) {
    const { project, warnings } = await issueDestination(manifest.snapshot.origin, env);
    return {
      title: `Open the issue "${title}" in ${project.repository}`,
      plan: { ...project, title, body },
      warnings: [...warnings, 'Whoever can read the project can read the issue.'],
      facts: [['Project', `${project.repository} at ${project.api}`]],
      text: body,
    };
  },

  async apply({ title, body, ...project }, attempt) {
    const fields = { title, body };
    return receiptFor('Opened', await createPost(project, 'issues', fields, attempt));
  },

  async lookUp(plan, attempt) {
    const since = new Date(Date.parse(attempt.manifest.createdAt) - CLOCK_SKEW_MS).toISOString().replace(/\.\d+/, '');
    const found = await findPost(plan, 'issues', { since }, attempt);
    return found && receiptFor('Opened', found);
  },

  undo: (plan, receipt, attempt) => closePost(plan, 'issues', receipt, attempt),
};
