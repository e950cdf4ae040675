import { activitiesOf } from '../../workflows/activities.ts';
import { definePhases } from '../../workflows/define.ts';
import { fanOut } from '../../workflows/fan-out.ts';
import { seekApproval } from '../../workflows/gate.ts';
import { actOnRequests, consultLead } from '../../workflows/lead.ts';
import type { Run } from '../../workflows/run.ts';
import type { migrationActivities } from './activities.ts';

const activities = activitiesOf<typeof migrationActivities>();

const FOLLOW_UP_ROUNDS = 2;

export const migration = definePhases(async (run) => {
  await run.note('plan', activities.planMigration);
  await run.step('setup', activities.setUp);
  await run.note('baseline', activities.runBaseline);
  await stage(run, 'prepare');
  if (!(await pilot(run))) return;
  await waves(run);

  let verdict: string | undefined;
  do {
    await completeAndProve(run);
    [verdict] = await seekApproval(run, activities.proposeBranch);
  } while (verdict === 'revised');

  if (await run.step('lead', activities.leadHasMoreToDo)) await consultLead(run, false);
  await actOnRequests(run);
});

/** One serial step, for the files that all units share. */
async function stage(run: Run, name: 'prepare' | 'finish'): Promise<void> {
  await fanOut(run, name, (position) => activities.planStage(position, name));
  if (name === 'prepare') await run.step(name, activities.requirePrepared);
  await seekApproval(run, activities.proposeSetup);
}

/** Returns whether to go on. */
async function pilot(run: Run): Promise<boolean> {
  for (;;) {
    await fanOut(run, 'pilot', activities.planPilot);
    const [verdict = 'done'] = await seekApproval(run, activities.proposeContinuing);
    if (verdict !== 'revised') return verdict === 'done';
  }
}

async function waves(run: Run): Promise<void> {
  while ((await fanOut(run, 'migrate', activities.planWave)) > 0) {
    await run.step('migrate', async (position) => {
      const message = await activities.judgeWave(position);
      if (message) run.state.pause ??= { cause: 'failures', message };
    });
  }
}

/** Runs the lead's follow-ups until it has no more, and ends with a final test of exactly that result. */
async function completeAndProve(run: Run): Promise<void> {
  for (let round = 0; round <= FOLLOW_UP_ROUNDS; round++) {
    await prove(run);
    await consultLead(run, round < FOLLOW_UP_ROUNDS);
    if ((await fanOut(run, 'follow-up', activities.planMigrationFollowUps)) === 0) return;
  }
  await prove(run);
}

async function prove(run: Run): Promise<void> {
  await finishAndTest(run);
  if ((await fanOut(run, 'repair', activities.planRepairs)) > 0) await finishAndTest(run);
  if (await run.note('final test', activities.leaveOutCulprits)) await finishAndTest(run);
}

async function finishAndTest(run: Run): Promise<void> {
  await stage(run, 'finish');
  await run.note('final test', activities.runFinalTest);
}
