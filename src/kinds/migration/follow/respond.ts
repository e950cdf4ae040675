// What to do about an open pull request: nothing, begin an update, or say that it needs a person.
import { capitalize } from '../../../reports/text.ts';
import type { MigrationPlanning } from '../stack.ts';
import { beginUpdate, type Followed, fetchCommits, repeatUpdate } from './begin.ts';
import { causesOf, summarize, type UnreadCause } from './causes.ts';
import { progressOf, whyNotReady } from './progress.ts';
import { actionOf, updatesOf } from './record.ts';
import type { Update } from './types.ts';

/** For one pull request, whether or not they were pushed. Those that a person asks for with a note do not count. */
const MAX_UPDATES = 10;

/** One update is prepared at a time, so without `mayBegin` it is left to the next look. */
export async function respond(
  planning: MigrationPlanning,
  followed: Followed,
  mayBegin: boolean,
): Promise<{ update?: Update; needs?: string }> {
  const updates = updatesOf(planning, followed.url);
  const last = updates.at(-1);
  const action = last && actionOf(planning, last);
  const isOnHead = last?.head === followed.pull.head;
  if (isOnHead && (action?.status === 'requested' || action?.status === 'approved')) return {};

  const causes = await causesOf(followed.pull);
  const spent = updates.filter((update) => hasHadItsTurn(planning, update));
  const fresh = causes.filter((cause) => !spent.some((update) => isFor(update, cause)));
  const needs: string[] = [];
  const tell = (about: UnreadCause[], why: string | undefined) => {
    if (about.length > 0 && why) needs.push(`${capitalize(summarize(about))}: ${why}`);
  };
  for (const update of spent) {
    const standing = causes.filter((cause) => isFor(update, cause));
    if (standing.length > 0) tell(standing, await whyNotPushed(planning, followed, update));
  }

  const hasRoom = updates.filter(({ isRevision }) => !isRevision).length < MAX_UPDATES;
  const conflict = fresh.filter(({ kind }) => kind === 'conflict');
  const feedback = fresh.filter(({ kind }) => kind !== 'conflict');
  const isToRepeat =
    last && isOnHead && fresh.some((cause) => isFor(last, cause)) && (hasRoom || action?.status === 'revised');
  let update: Update | undefined;
  if (isToRepeat && action && last.start) {
    if (mayBegin) update = await repeatUpdate(planning, followed, { update: last, start: last.start, action });
  } else if (!hasRoom) {
    tell(fresh, `It has had ${MAX_UPDATES} updates prepared, which is the limit.`);
  } else {
    // The conflict goes first and alone, since what checks and reviewers say of it may change with the merge.
    if (mayBegin && conflict.length > 0) update = await beginUpdate(planning, followed, conflict);
    if (!planning.manifest.models) tell(feedback, 'The run has no model to make a change.');
    else if (mayBegin && feedback.length > 0) update ??= await beginUpdate(planning, followed, feedback);
  }
  return { update, needs: needs.join('\n') || undefined };
}

function isFor({ causes }: Update, { id }: UnreadCause): boolean {
  return causes.some((cause) => cause.id === id);
}

/** Its causes are acted on again only if it never came to a person's yes or no, or the run has been started again. */
function hasHadItsTurn(planning: MigrationPlanning, update: Update): boolean {
  const action = actionOf(planning, update);
  return action ? ['done', 'rejected', 'unknown'].includes(action.status) : update.epoch === planning.epoch;
}

async function whyNotPushed(
  planning: MigrationPlanning,
  followed: Followed,
  update: Update,
): Promise<string | undefined> {
  const action = actionOf(planning, update);
  if (action?.status === 'rejected') return `The update ${action.id} was rejected.`;
  // A forge may show the head from before a push for a while, so git is asked too.
  if (action?.status === 'done' && update.head === followed.pull.head && (await fetchCommits(planning, followed)))
    return `Someone has taken the update ${action.id} off the branch.`;
  if (action) return action.status === 'unknown' ? `The update ${action.id} may not have been pushed.` : undefined;
  return update.start ? whyNotReady(await progressOf(planning, update, update.start)) : update.needs;
}
