import type { Planning } from '../../../agents/planning/assign.ts';
import type { Task, Work } from '../../../contracts/agent.ts';
import { entriesOf, isDone } from '../../../record/ledger.ts';
import { migrationOf } from '../playbook.ts';
import { migratorsOf, type Plan, type PlanFields } from '../types.ts';
import { planOf } from './plan.ts';
import { planWith } from './units.ts';

export interface PlannerTask extends Task {
  role: 'planner';
  current: PlanFields;
  /** From people who have sent the plan back. */
  notes: string[];
}

export interface PlannerWork extends Work {
  /** Absent if it had no usable plan of its own. */
  fields?: PlanFields;
  /** What was corrected or set aside. */
  remarks?: string[];
}

export const plannersOf = ({ ledger }: Pick<Planning, 'ledger'>) =>
  entriesOf<PlannerTask, PlannerWork>(ledger, 'planner');

/** Once for a goal, and again after each note. A plan that migrators have begun on stands. */
export function planPlanner(planning: Planning): PlannerTask[] {
  const { manifest, ledger, actions } = planning;
  const notes = actions.flatMap(({ kind, decision }) =>
    kind === 'follow_plan' && decision?.decision === 'revise' ? decision.note : [],
  );
  const last = plannersOf(planning).at(-1);
  if (!manifest.models || !migrationOf(manifest).planned || migratorsOf(ledger).length > 0) return [];
  if (last?.result && last.task.notes.length === notes.length) return [];
  return [{ role: 'planner', current: planOf(planning).fields ?? {}, notes }];
}

/** Makes the last planner's word the run's plan. */
export async function adoptPlan(planning: Planning): Promise<Plan | undefined> {
  const [last, current] = [plannersOf(planning).at(-1), planOf(planning)];
  if (!last?.result || current.planner === last.task.agent) return undefined;
  const { fields, remarks = [], stop } = last.result;
  const plan = fields && isDone(last) ? await planWith(planning, planning.scope, fields) : undefined;
  const stands = last.task.notes.length > 0 ? 'the plan is unchanged' : 'code has planned from the names in the goal';
  const fallback = `The planner gave no plan of its own${stop ? ` (${stop.message})` : ''}, so ${stands}.`;
  return { ...(plan ?? current), planner: last.task.agent, remarks: plan ? remarks : [...remarks, fallback] };
}
