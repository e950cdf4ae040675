// Activities as plain functions, which know nothing of Temporal. `adapt` makes them real.

import { firstCallOf } from '../agents/estimate.ts';
import { assign, type Planning } from '../agents/planning/assign.ts';
import type { RunContext } from '../agents/run-context.ts';
import type { Proposal } from '../contracts/actions.ts';
import type { Assignment, Task } from '../contracts/agent.ts';
import type { Batch } from '../contracts/protocol/fan-out.ts';
import type { Position } from '../contracts/protocol/run-state.ts';
import type { Budget } from '../contracts/protocol/spending.ts';
import type { LaunchContext } from '../kinds/kind.ts';
import { hasBeenAsked } from '../record/actions.ts';
import type { Note, RecordReader } from '../record/record.ts';
import { putJsonArtifact, putLongJsonArtifact } from '../store/artifacts.ts';
import type { AgentsAtWork } from './agents-at-work.ts';

export interface ActivityContext extends RunContext {
  reader: RecordReader;
  atWork: AgentsAtWork;
  /** For an activity that launches a run. */
  launching: LaunchContext;
  /** Trips when the run is cancelled, the attempt has timed out, or the worker stops. */
  signal: AbortSignal;
  /** Whether the server has given this attempt up, as it does while a worker is frozen. */
  isOvertaken(): Promise<boolean>;
}

/** Its first argument from the workflow names the run. */
export type Activity = (context: ActivityContext, ...args: never[]) => Promise<unknown>;

/** Activities as a workflow calls them. */
export type Scheduled<All> = {
  [Name in keyof All]: All[Name] extends (context: never, ...args: infer Args) => infer Out
    ? (...args: Args) => Out
    : never;
};

type Planner<Rest extends unknown[], T> = (planning: Planning, ...rest: Rest) => T | Promise<T>;

/** Makes an activity of a function of the run's record. The three below put its result in the store, not in history. */
export function withRecord<Rest extends unknown[], T>(work: Planner<Rest, T>) {
  return async (context: ActivityContext, position: Position, ...rest: Rest): Promise<T> =>
    work({ ...context, ...(await context.reader.read(position)), budget: position.limits.budget }, ...rest);
}

export function planner<Rest extends unknown[]>(plan: Planner<Rest, Task[]>) {
  return withRecord(async (planning, ...rest: Rest) =>
    storeBatch(planning, assign(await plan(planning, ...rest), planning.ledger), planning.budget),
  );
}

export async function storeBatch(context: RunContext, tasks: Assignment[], budget: Budget): Promise<Batch> {
  const firstCall = await firstCallOf(context, tasks, budget);
  return { tasks: await putLongJsonArtifact(context.store, tasks), count: tasks.length, firstCall };
}

export function noteWriter(learn: Planner<[], Note | undefined>) {
  return withRecord(async (planning) => {
    const note = await learn(planning);
    return note ? putJsonArtifact(planning.store, note) : null;
  });
}

export function proposer(propose: Planner<[], Proposal[]>) {
  return withRecord(async (planning) => {
    const { actions, epoch, store } = planning;
    const proposals = (await propose(planning)).filter((proposal) => !hasBeenAsked(actions, proposal, epoch));
    return Promise.all(proposals.map((proposal) => putJsonArtifact(store, proposal)));
  });
}
