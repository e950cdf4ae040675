import { planLead } from '../agents/planning/lead.ts';
import { type Attempt, runAgent } from '../agents/run.ts';
import type { AgentCall, AgentOutcome, CARRIED } from '../contracts/protocol/fan-out.ts';
import { NOTHING } from '../contracts/protocol/spending.ts';
import { chargesIn } from '../models/bill.ts';
import { Journal } from '../store/journal.ts';
import { type ActivityContext, planner } from './define.ts';
import type { Observer } from './observer.ts';
import type { Dependencies } from './open-runs.ts';

export function agentActivities(dependencies: Dependencies) {
  return {
    planLead: planner(planLead),
    async runAgent(context: ActivityContext, call: AgentCall): Promise<AgentOutcome | typeof CARRIED> {
      const task = (await context.reader.tasks(call.tasks))[call.index];
      if (!task) throw new Error(`Batch ${call.tasks} has no task ${call.index}.`);
      const models = await dependencies.models();
      if (models) {
        return context.atWork.run(call, context.signal, (signal) =>
          observed({ context, task, call, models, signal, isOvertaken: context.isOvertaken }, dependencies.observers),
        );
      }
      // This worker must not spend, so the agent hands its lease back and is parked.
      const journal = await Journal.open(context.store, call.run, task.agent);
      if (journal.steps.at(-1)?.type !== 'result') await journal.fence();
      return { kind: 'needs', needs: NOTHING, ...chargesIn(journal.steps, call.epoch), progressed: false };
    },
  };
}

async function observed(attempt: Attempt, observers: Observer[]): Promise<AgentOutcome> {
  const watchers = observers.map((observer) => observer.attemptBegan(attempt.call, attempt.task));
  const onStep: Attempt['onStep'] = (step, model) => {
    for (const watcher of watchers) watcher.step(step, model);
  };
  let outcome: AgentOutcome | undefined;
  try {
    outcome = await runAgent({ ...attempt, onStep });
    return outcome;
  } finally {
    for (const watcher of watchers) watcher.end(outcome);
  }
}
