import type { Pacing, SidePlan } from './lanes.ts';
import { newCursor, planBatch } from './lanes.ts';
import type { Run } from './run.ts';
import { AgentWindow } from './window.ts';

/** Has an activity plan a batch of tasks, and runs an agent for each. Returns how many there were. */
export async function fanOut(run: Run, phase: string, plan: SidePlan['plan'], pacing?: Pacing): Promise<number> {
  const { state } = run;
  const batch = await run.step(phase, () => planBatch(run, phase, plan));
  if (batch.count === 0) return 0;
  await run.step(phase, async () => {
    state.cursor ??= newCursor();
    await new AgentWindow(run, batch, state.cursor, pacing).drain();
    state.cursor = undefined;
  });
  return batch.count;
}
