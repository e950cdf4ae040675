import type { Assignment, Task } from '../../contracts/agent.ts';
import type { Budget } from '../../contracts/protocol/spending.ts';
import type { Ledger } from '../../record/ledger.ts';
import type { RunRecord } from '../../record/record.ts';
import { shortHash } from '../../store/artifacts.ts';
import type { RunContext } from '../run-context.ts';

/** What a planner works from. Each one plans only what the record does not hold yet, which is all that resuming takes. */
export interface Planning extends RunRecord, RunContext {
  budget: Budget;
  signal: AbortSignal;
}

/**
 * Names each agent after its task, so that a task planned again finds its journal. A task that has been tried to the
 * end before gets a new agent, with a number.
 */
export function assign<T extends Task>(tasks: readonly T[], ledger: Ledger): Assignment<T>[] {
  const ended = new Set(ledger.flatMap(({ task, result }) => (result ? task.agent : [])));
  return tasks.map((task) => {
    let nth = 1;
    while (ended.has(agentName(task, nth))) nth++;
    return { ...task, agent: agentName(task, nth) };
  });
}

export function agentName(task: Task, nth = 1): string {
  return `${task.role}-${shortHash({ ...task, agent: undefined })}${nth > 1 ? `-${nth}` : ''}`;
}
