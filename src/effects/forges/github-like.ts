// What the APIs of GitHub and Gitea have in common.

import { z } from 'zod';
import type { Api } from './api.ts';
import { Commit, type Forge, type Objection, type Post, type ProjectFacts } from './forge.ts';

const Described = z
  .object({
    full_name: z.string(),
    archived: z.boolean().optional(),
    has_issues: z.boolean().optional(),
    parent: z.object({ full_name: z.string() }).nullish(),
  })
  .transform(
    ({ full_name: name, archived = false, has_issues = true, parent }): ProjectFacts => ({
      name,
      isArchived: archived,
      hasIssues: has_issues,
      parent: parent?.full_name,
    }),
  );

export const Posted = z.object({
  number: z.number(),
  html_url: z.string(),
  body: z.string().nullish(),
  state: z.string().optional(),
  comments: z.number().optional(),
  review_comments: z.number().optional(),
  merged_at: z.string().nullish(),
  updated_at: z.string().nullish(),
});

const Pull = Posted.extend({
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string() }),
  mergeable: z.boolean().nullish(),
});

/** Null for an account that has been deleted. */
export const User = z.object({ login: z.string() }).nullish();

interface Objections {
  failedChecks(head: string): Promise<Objection[]>;
  changeRequests(number: string): Promise<Objection[]>;
}

/** `root` is the project's path in the API. */
export function commonCalls(
  api: Api,
  root: string,
  { failedChecks, changeRequests }: Objections,
): Pick<Forge, 'describe' | 'get' | 'read' | 'close'> {
  return {
    describe: () => api.get(root, Described),

    get: async (kind, number) => postOf(await api.get(`${root}/${kind}/${number}`, Posted)),

    async read(number) {
      const pull = await api.get(`${root}/pulls/${number}`, Pull);
      return {
        ...postOf(pull),
        head: pull.head.sha,
        base: pull.base.ref,
        // On Gitea it is also false for a draft, and until it has been checked.
        mayConflict: pull.mergeable === false,
        failedChecks: () => failedChecks(Commit.parse(pull.head.sha)),
        changeRequests: () => changeRequests(number),
      };
    },

    async close(kind, number) {
      await api.write('PATCH', `${root}/${kind}/${number}`, { state: 'closed' }, Posted);
    },
  };
}

export function failedStatus({ context, description }: { context: string; description?: string | null }): Objection {
  return { id: context, name: context, remarks: async () => [{ text: description ?? '' }] };
}

export function postOf(posted: z.infer<typeof Posted>): Post {
  const { number, html_url: url, body, state, comments, review_comments, merged_at } = posted;
  return {
    number,
    url,
    body: body ?? '',
    state: merged_at ? 'merged' : state === 'closed' ? 'closed' : 'open',
    hasComments: Boolean(comments || review_comments),
  };
}

/** Of reviews in the order in which they came, the last of each reviewer that is in one of these states. */
export function latestReviews<Review extends { user?: z.infer<typeof User>; state: string }>(
  reviews: Review[],
  states: string[],
): [reviewer: string, review: Review][] {
  const decisive = reviews.filter(({ state }) => states.includes(state));
  return [...new Map(decisive.flatMap((review) => (review.user ? [[review.user.login, review] as const] : [])))];
}
