// Follows a run's pull requests until each is merged or closed. Only an update adds steps: looks and waits are all in one.
import { patched } from '@temporalio/workflow';
import type { Action } from '../../../contracts/protocol/actions.ts';
import { activitiesOf, onHost } from '../../../workflows/activities.ts';
import { fanOut } from '../../../workflows/fan-out.ts';
import { perform, request } from '../../../workflows/gate.ts';
import type { Run } from '../../../workflows/run.ts';
import type { migrationActivities } from '../activities.ts';
import type { Look } from '../follow/types.ts';

const activities = activitiesOf<typeof migrationActivities>();

export async function followUntilMerged(run: Run): Promise<void> {
  const hasOpened = run.state.actions.some(({ kind, status }) => kind === 'open_pull_request' && status === 'done');
  if (!hasOpened || !patched('until-merged') || !(await run.step('follow', activities.followsPullRequests))) return;
  while (await run.step('follow', () => watch(run))) await prepareUpdate(run);
}

/** Returns true once an update is due, and false once no pull request is open. After continue-as-new it looks at once. */
async function watch(run: Run): Promise<boolean> {
  const { state } = run;
  const updates = (status: Action['status']) =>
    state.actions.filter((action) => action.kind === 'push_update' && action.status === status);
  for (;;) {
    for (const action of updates('approved')) {
      await run.waitWhilePaused();
      await perform(run, action);
    }
    const undecided = updates('requested');
    const look = await onHost<typeof migrationActivities>(state).lookAtPullRequests(run.position);
    record(run, look);
    if (look.update || look.open === 0) return look.open > 0;

    const hasNews = () => undecided.some(({ status }) => status !== 'requested') || updates('approved').length > 0;
    await run.waitUntil('waiting', () => state.pause !== undefined || hasNews(), Date.now() + look.waitMs);
    await run.waitWhilePaused();
    if (run.historyIsFull) await run.continueAsNew();
  }
}

function record({ state }: Run, look: Look): void {
  const { sightings, replaces, update, open, closed, needPerson, newNeeds, overtaken } = look;
  state.notes = [...state.notes.filter((note) => note !== replaces), sightings, ...(update ? [update] : [])];
  state.following = { open, closed, needPerson, needsSoFar: (state.following?.needsSoFar ?? 0) + newNeeds };
  for (const action of state.actions) {
    const how = overtaken[action.id];
    if (how && (action.status === 'requested' || action.status === 'approved'))
      Object.assign(action, { status: 'failed', outcome: `${how} Nothing was done.` });
    if (how && action.status === 'failed') action.stale = true;
  }
}

/** Asks for it, and does not wait for the decision: the pull requests are still followed meanwhile. */
async function prepareUpdate(run: Run): Promise<void> {
  await run.note('update', activities.runUpdateBaseline);
  do await run.note('update', activities.testUpdate);
  while ((await fanOut(run, 'update', activities.planUpdaters)) > 0);
  await run.step('update', async (position) => {
    for (const proposal of await activities.proposeUpdate(position)) await request(run, proposal);
  });
}
