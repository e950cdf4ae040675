import { noteWriter, planner, proposer, withRecord } from '../../activities/define.ts';
import type { Planning } from '../../agents/planning/assign.ts';
import { UsageError } from '../../contracts/errors.ts';
import { allowedActions } from '../../contracts/manifest.ts';
import { DamagedError } from '../../store/store.ts';
import { currentFinalTest } from './assess.ts';
import { planMigrationFollowUps, planRepairs } from './plan/follow-ups.ts';
import { judgeWave, type MigrationPlanning, planPilot, planStage, planWave } from './plan/migrators.ts';
import { proposeBranch, proposeContinuing, proposeSetup } from './plan/proposals.ts';
import { storePlan } from './plan/units.ts';
import { Stack } from './stack.ts';
import { runBaseline, runFinalTest, setUp } from './test-runs.ts';
import { notesOf } from './types.ts';

export const migrationActivities = {
  planMigration: withRecord(async (planning) =>
    notesOf(planning, 'plan').length > 0 ? null : (planning.manifest.plan ?? storePlan(planning, planning.scope)),
  ),
  setUp: withRecord(setUp),
  runBaseline: noteWriter(runBaseline),
  planStage: planner(stacked(planStage)),
  requirePrepared: withRecord(stacked(requirePrepared)),
  planPilot: planner(stacked(planPilot)),
  planWave: planner(stacked(planWave)),
  judgeWave: withRecord(stacked(judgeWave)),

  runFinalTest: noteWriter(stacked(runFinalTest)),
  planRepairs: planner(stacked(planRepairs)),
  leaveOutCulprits: noteWriter(stacked(leaveOutCulprits)),
  planMigrationFollowUps: planner(stacked(planMigrationFollowUps)),

  proposeSetup: proposer(stacked(proposeSetup)),
  proposeContinuing: proposer(stacked(proposeContinuing)),
  proposeBranch: proposer(stacked(proposeBranch)),
  /** After the branch: the lead is asked again if it can ask for more, or must hear that it did not happen. */
  leadHasMoreToDo: withRecord(({ manifest, actions }) => {
    const branch = actions.findLast(({ kind }) => kind === 'create_branch');
    return allowedActions(manifest).length > 0 || (branch !== undefined && branch.status !== 'done');
  }),
};

function stacked<Rest extends unknown[], T>(work: (planning: MigrationPlanning, ...rest: Rest) => T | Promise<T>) {
  return async (planning: Planning, ...rest: Rest) => {
    const stack = await Stack.of(planning);
    if (planning.damage[0]) throw new DamagedError(planning.damage[0]);
    return work({ ...planning, stack }, ...rest);
  };
}

function requirePrepared({ stack }: MigrationPlanning): void {
  const last = stack.at('prepare').at(-1);
  if (!last || last.result?.status === 'done') return;
  throw new UsageError(
    `The prepare stage failed, so no unit was started: ${last.result?.stop?.message ?? 'it could not be run.'}`,
  );
}

function leaveOutCulprits(planning: MigrationPlanning) {
  const agents = currentFinalTest(planning, planning.stack)?.culprits.flat() ?? [];
  return agents.length > 0 ? ({ type: 'left out', agents } as const) : undefined;
}
