import { issueDestination } from './destination.ts';
import type { Effect } from './effect.ts';
import type { Project } from './forges/forge.ts';
import { bodyFor, closePost, findPost, openPost, PostArgs } from './posts.ts';

interface IssuePlan extends Project {
  title: string;
  body: string;
}

export const createIssue: Effect<{ title: string; body?: string }, IssuePlan> = {
  kind: 'create_issue',
  tool: {
    description: "Ask to open an issue in the repository's GitHub project. The body is Markdown.",
    args: PostArgs,
  },

  async preview({ title, body: given = '' }, { manifest, env }) {
    const { project, warnings } = await issueDestination(manifest.snapshot.origin, env);
    const body = bodyFor(project, given);
    return {
      title: `Open the issue "${title}" in ${project.repository}`,
      plan: { ...project, title, body },
      warnings: [...warnings, 'Whoever can read the project can read the issue.'],
      facts: [['Project', `${project.repository} at ${project.api}`]],
      text: body,
    };
  },

  apply: ({ title, body, ...project }, attempt) => openPost(project, { title, body }, attempt),
  lookUp: ({ title, body, ...project }, attempt) => findPost(project, { title, body }, attempt),
  undo: (plan, receipt, attempt) => closePost(plan, 'issues', receipt, attempt),
};
