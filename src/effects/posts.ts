// What the effects that open a pull request or an issue have in common.

import { z } from 'zod';
import { UsageError } from '../contracts/errors.ts';
import type { Receipt } from '../contracts/protocol/actions.ts';
import type { EffectAttempt } from './effect.ts';
import type { Post, PostDraft, PostKind, Project } from './forges/forge.ts';
import { forgeKindOf, forgeOf } from './forges/index.ts';

const CLOCK_SKEW_MS = 3_600_000;

export const PostArgs = { title: z.string().min(1).max(250), body: z.string().max(60_000).optional() };

/** The body as it is shown and sent. */
export function bodyFor(project: Project, body: string): string {
  return forgeKindOf(project).inert?.(body) ?? body;
}

/** No forge has idempotency keys, so ours rides in the body, where readers do not see it. */
export async function openPost(project: Project, draft: PostDraft, attempt: EffectAttempt): Promise<Receipt> {
  return receiptFor(await forgeOf(project, attempt).open({ ...draft, body: `${draft.body}\n\n${markerOf(attempt)}` }));
}

export async function findPost(
  project: Project,
  draft: PostDraft,
  attempt: EffectAttempt,
): Promise<Receipt | undefined> {
  const since = new Date(Date.parse(attempt.manifest.createdAt) - CLOCK_SKEW_MS).toISOString().replace(/\.\d+/, '');
  const found = await forgeOf(project, attempt).find(draft, markerOf(attempt), since);
  return found && receiptFor(found);
}

/** Not every forge deletes issues and pull requests, so closing is as far back as it goes. */
export async function closePost(
  project: Project,
  kind: PostKind,
  { data: { number = '', url } }: Receipt,
  attempt: EffectAttempt,
  hasOthersCommits = async () => false,
): Promise<string> {
  const forge = forgeOf(project, attempt);
  const { state, hasComments } = await forge.get(kind, number);
  if (state === 'merged') throw new UsageError(`${url} has been merged. Revert it instead.`);
  if (state === 'open') {
    if (hasComments) throw new UsageError(`${url} has comments. Close it yourself, then undo again.`);
    if (await hasOthersCommits())
      throw new UsageError(`Others have pushed to ${url}. Close it yourself, then undo again.`);
    await forge.close(kind, number);
  }
  return `Closed ${url}`;
}

function receiptFor({ number, url }: Post): Receipt {
  return { message: `Opened ${url}`, data: { number: `${number}`, url } };
}

function markerOf({ key }: EffectAttempt): string {
  return `<!-- muster:${key} -->`;
}
