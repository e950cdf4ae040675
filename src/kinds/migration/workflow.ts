import { patched } from '@temporalio/workflow';
import { activitiesOf, onHost } from '../../workflows/activities.ts';
import { definePhases } from '../../workflows/define.ts';
import { fanOut } from '../../workflows/fan-out.ts';
import { seekApproval } from '../../workflows/gate.ts';
import type { Pacing, SidePlan } from '../../workflows/lanes.ts';
import { actOnRequests, consultLead } from '../../workflows/lead.ts';
import type { Run } from '../../workflows/run.ts';
import type { migrationActivities } from './activities.ts';
import { followUntilMerged } from './workflow/follow.ts';

const activities = activitiesOf<typeof migrationActivities>();

const FOLLOW_UP_ROUNDS = 2;

export const migration = definePhases(async (run) => {
  await run.note('plan', activities.planMigration);
  // False for an epoch that Muster 0.1 began. As a step's result, that also holds after continue-as-new.
  const flow = await run.step('setup', async (position) => {
    const isFixing = await activities.setUp(position);
    return patched('planned-migrations') && (isFixing ? 'fixes' : 'files');
  });
  const isCurrent = Boolean(flow);
  if (isCurrent) await run.note('setup', activities.noteSetup);
  await run.note('baseline', activities.runBaseline);
  if (isCurrent && !(await plan(run))) return;
  await stage(run, 'prepare');
  const steps = flow === 'fixes' ? fixing(run) : migrating(run, isCurrent);
  if (!(await steps.pilot())) return;
  await steps.units();
  await steps.complete();
  await offer(run, steps, isCurrent);

  if (await run.step('lead', activities.leadHasMoreToDo)) await consultLead(run, false);
  await actOnRequests(run);
  await followUntilMerged(run);
});

/** What differs between a run whose units are files and one whose units are findings. */
interface Steps {
  /** Returns whether to go on. */
  pilot(): Promise<boolean>;
  units(): Promise<void>;
  /** Ends with a final test, and has the lead weigh the result. */
  complete(): Promise<void>;
  /** In its place, with no lead: after a rebase, and after files were taken out. */
  rebased(): Promise<void>;
  narrowed(): Promise<void>;
}

function migrating(run: Run, isCurrent: boolean): Steps {
  const pacing = refilledBy('pilot', (position) => activities.planPilot(position, true));
  return {
    pilot: () => untilContinued(run, () => fanOut(run, 'pilot', activities.planPilot, isCurrent ? pacing : undefined)),
    units: () => waves(run, isCurrent),
    complete: () => completeAndProve(run),
    rebased: () => prove(run),
    narrowed: () => finishAndTest(run),
  };
}

function fixing(run: Run): Steps {
  async function units() {
    for (;;) {
      const fixers = await fanOut(run, 'fix', activities.planFixers);
      const verifiers = await fanOut(run, 'verify', activities.planFixVerifiers);
      if (fixers + verifiers === 0) return;
    }
  }
  async function settle() {
    await units();
    await finishAndTest(run);
    if (await run.note('final test', activities.leaveOutCulprits)) await finishAndTest(run);
  }
  return {
    pilot: () => untilContinued(run, units),
    units,
    complete: () => settle().then(() => consultLead(run, false)),
    rebased: settle,
    narrowed: settle,
  };
}

/** Returns whether to go on. */
async function plan(run: Run): Promise<boolean> {
  for (;;) {
    await fanOut(run, 'plan', activities.planPlanner);
    await run.note('plan', activities.adoptPlan);
    const [verdict = 'done'] = await seekApproval(run, activities.proposePlan);
    if (verdict !== 'revised') return verdict === 'done';
  }
}

/** One serial step, for the files that all units share. */
async function stage(run: Run, name: 'prepare' | 'finish'): Promise<void> {
  await fanOut(run, name, (position) => activities.planStage(position, name));
  if (name === 'prepare') await run.step(name, activities.requirePrepared);
  await seekApproval(run, activities.proposeSetup);
}

/** Runs the pilot, and again after each note on it. Returns whether to go on. */
async function untilContinued(run: Run, pilot: () => Promise<unknown>): Promise<boolean> {
  for (;;) {
    await pilot();
    const [verdict = 'done'] = await seekApproval(run, activities.proposeContinuing);
    if (verdict !== 'revised') return verdict === 'done';
  }
}

/** A wave is refilled until no unit is left, or too many fail. */
async function waves(run: Run, isCurrent: boolean): Promise<void> {
  const pacing = refilledBy('migrate', (position) => activities.planWave(position, true));
  while ((await fanOut(run, 'migrate', activities.planWave, isCurrent ? pacing : undefined)) > 0) {
    if (isCurrent && (await run.step('migrate', activities.judgeWave))) await followUp(run, true);
    await run.step('migrate', async (position) => {
      const message = await activities.judgeWave(position);
      if (message) run.state.pause ??= { cause: 'failures', message };
    });
  }
}

function refilledBy(phase: string, plan: SidePlan['plan']): Pacing {
  return { leaves: 0, whenShort: [], refill: { phase, plan, leaves: 0 } };
}

/** Asks for the branch, and again after each revision. Only a note takes the lead. */
async function offer(run: Run, steps: Steps, isCurrent: boolean): Promise<void> {
  for (let seen = 0; ; ) {
    if (isCurrent) await run.note('split', activities.splitResult);
    const count = (await seekApproval(run, activities.proposeBranch)).filter((status) => status === 'revised').length;
    if (count === 0) return;
    const { actions, epoch } = run.state;
    const revisions = actions
      .filter((action) => action.kind === 'create_branch' && action.status === 'revised' && action.epoch === epoch)
      .slice(seen, seen + count);
    seen += count;

    const rebases = revisions.some(({ decision }) => decision?.rebase);
    if (rebases) {
      await run.note('rebase', onHost<typeof migrationActivities>(run.state).rebaseResult);
      await run.note('baseline', activities.runBaseline);
      await steps.units();
    }
    if (revisions.some(({ decision }) => decision?.note.trim())) await steps.complete();
    else await (rebases ? steps.rebased() : steps.narrowed());
  }
}

/** Runs the lead's follow-ups until it has no more, and ends with a final test of exactly that result. */
async function completeAndProve(run: Run): Promise<void> {
  for (let round = 0; round <= FOLLOW_UP_ROUNDS; round++) {
    await prove(run);
    if ((await followUp(run, round < FOLLOW_UP_ROUNDS)) === 0) return;
  }
  await prove(run);
}

async function followUp(run: Run, leadMayAsk: boolean): Promise<number> {
  await consultLead(run, leadMayAsk);
  return fanOut(run, 'follow-up', activities.planMigrationFollowUps);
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
