import {
  type ActivityContext,
  noteWriter,
  planner,
  proposer,
  storeBatch,
  withRecord,
} from '../../activities/define.ts';
import { assign, type Planning } from '../../agents/planning/assign.ts';
import { allowedActions } from '../../contracts/manifest.ts';
import type { Batch } from '../../contracts/protocol/fan-out.ts';
import type { Position } from '../../contracts/protocol/run-state.ts';
import { putJsonArtifact } from '../../store/artifacts.ts';
import { DamagedError } from '../../store/store.ts';
import { noteSetup, runBaseline, setUp } from './baseline.ts';
import { proposeContinuing } from './effects/continue-after-pilot.ts';
import { proposePlan } from './effects/follow-plan.ts';
import { proposeSetup } from './effects/run-setup.ts';
import { planFixers, planFixVerifiers } from './fixes/plan.ts';
import { provesFixes } from './fixes/tries.ts';
import { look } from './follow/look.ts';
import { planUpdaters } from './follow/migrators.ts';
import { proposeUpdate } from './follow/proposal.ts';
import { runUpdateBaseline, testUpdate } from './follow/tests.ts';
import { adoptPlan, planPlanner } from './plan/planner.ts';
import { firstPlan } from './plan/units.ts';
import { proposeBranch } from './result/branch.ts';
import { rebase } from './result/rebase.ts';
import { splitResult } from './result/split.ts';
import { runFinalTest } from './result/tests.ts';
import { type MigrationPlanning, Stack } from './stack.ts';
import { notesOf } from './types.ts';
import { Board } from './units/board.ts';
import { planMigrationFollowUps } from './units/follow-ups.ts';
import { leaveOutCulprits, planRepairs } from './units/repairs.ts';
import { planStage, requirePrepared } from './units/stages.ts';
import { judgeWave, planPilot, planWave } from './units/waves.ts';

export const migrationActivities = {
  planMigration: withRecord(async (planning) => {
    if (notesOf(planning, 'plan').length > 0) return null;
    return planning.manifest.plan ?? putJsonArtifact(planning.store, await firstPlan(planning, planning.scope));
  }),
  setUp: withRecord(async (planning) => {
    await setUp(planning);
    return provesFixes(planning.manifest);
  }),
  noteSetup: noteWriter(noteSetup),
  runBaseline: noteWriter(stacked(runBaseline)),
  planPlanner: planner(planPlanner),
  adoptPlan: noteWriter(adoptPlan),
  planStage: planner(stacked(planStage)),
  requirePrepared: withRecord(stacked(requirePrepared)),
  planPilot: withRecord(stacked(refillable(planPilot))),
  planWave: withRecord(stacked(refillable(planWave))),
  judgeWave: withRecord(stacked(judgeWave)),

  planFixers: planner(stacked(planFixers)),
  planFixVerifiers: planner(stacked(planFixVerifiers)),

  runFinalTest: noteWriter(stacked(runFinalTest)),
  planRepairs: planner(stacked(planRepairs)),
  leaveOutCulprits: noteWriter(stacked(leaveOutCulprits)),
  planMigrationFollowUps: planner(stacked(planMigrationFollowUps)),
  splitResult: noteWriter(stacked(splitResult)),
  rebaseResult: noteWriter(stacked(rebase)),

  proposePlan: proposer(proposePlan),
  proposeSetup: proposer(stacked(proposeSetup)),
  proposeContinuing: proposer(stacked(proposeContinuing)),
  proposeBranch: proposer(stacked(proposeBranch)),
  /** After the branch: the lead is asked again if it can ask for more, or must hear that it did not happen. */
  leadHasMoreToDo: withRecord(({ manifest, actions }) => {
    const branch = actions.findLast(({ kind }) => kind === 'create_branch');
    return allowedActions(manifest).length > 0 || (branch !== undefined && branch.status !== 'done');
  }),

  followsPullRequests: withRecord(({ manifest }) => manifest.request.untilMerged === true),
  lookAtPullRequests: (context: ActivityContext, position: Position) =>
    withRecord(stacked(look))(context, position, context.launching.env),
  runUpdateBaseline: noteWriter(stacked(runUpdateBaseline)),
  planUpdaters: planner(stacked(planUpdaters)),
  testUpdate: noteWriter(stacked(testUpdate)),
  proposeUpdate: proposer(stacked(proposeUpdate)),
};

function stacked<Rest extends unknown[], T>(work: (planning: MigrationPlanning, ...rest: Rest) => T | Promise<T>) {
  return async (planning: Planning, ...rest: Rest) => {
    const stack = await Stack.of(planning);
    if (planning.damage[0]) throw new DamagedError(planning.damage[0]);
    return work({ ...planning, stack }, ...rest);
  };
}

/** A batch of units, marked with the fan-out that it belongs to. */
function refillable(plan: typeof planWave) {
  return async (planning: MigrationPlanning, isRefill = false): Promise<Batch> => {
    const board = new Board(planning, isRefill);
    const tasks = await plan(planning, board, isRefill);
    const planned = new Set(tasks.flatMap(({ sources }) => sources));
    return {
      ...(await storeBatch(planning, assign(tasks, planning.ledger), planning.budget)),
      isRefill,
      round: board.round + Number(!isRefill),
      later: plan === planWave ? board.fresh.filter(([path = '']) => !planned.has(path)).length : 0,
    };
  };
}
