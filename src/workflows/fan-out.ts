import type { Batch, Position } from '../contracts/protocol.ts';
import type { Run } from './run.ts';
import { AgentPool } from './window.ts';

/** Has an activity plan a batch of tasks, and runs an agent for each. Returns how many there were. */
export async function fanOut(run: Run, phase: string, plan: (position: Position) => Promise<Batch>): Promise<number> {
  const { state } = run;
  const batch = await run.step(phase, async (position) => {
    const planned = await plan(position);
    if (planned.count === 0) return planned;
    // Published before any agent starts, so that every journal can be found from the stored state.
    state.batches.push({ ...planned, phase, epoch: state.epoch });
    await run.publish();
    return planned;
  });
  if (batch.count === 0) return 0;

  await run.step(phase, async () => {
    state.cursor ??= { next: 0, done: 0, failed: 0, parked: [] };
    await new AgentPool(run, batch, state.cursor).drain();
    state.cursor = undefined;
  });
  return batch.count;
}
