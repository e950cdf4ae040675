// The answers that GitHub and Gitea have in common.

import { z } from 'zod';
import type { Post, ProjectFacts } from './forge.ts';

export const Described = z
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

export const Pull = Posted.extend({
  head: z.object({ sha: z.string() }),
  base: z.object({ ref: z.string() }),
  mergeable: z.boolean().nullish(),
});

/** Null for an account that has been deleted. */
export const User = z.object({ login: z.string() }).nullish();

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
export function lastWords<Review extends { user?: z.infer<typeof User>; state: string }>(
  reviews: Review[],
  states: string[],
): [reviewer: string, review: Review][] {
  const decisive = reviews.filter(({ state }) => states.includes(state));
  return [...new Map(decisive.flatMap((review) => (review.user ? [[review.user.login, review] as const] : [])))];
}
