import { workflowInfo } from '@temporalio/workflow';

/** Temporal cuts code off after 5 s, which names no line and can crash Node. */
const MAX_BUSY_MS = 4000;
const TURNS_A_LOOK = 64;

/** Makes the function that each turn of a user's loop calls. */
export function loopCheck(): () => void {
  let turns = 0;
  let busy = { taskMs: 0, sinceMs: 0 };
  return () => {
    if (turns++ % TURNS_A_LOOK !== 0) return;
    // A workflow's own clock stands still until it has waited for something.
    const taskMs = Date.now();
    const nowMs = workflowInfo().unsafe.now();
    if (taskMs !== busy.taskMs) busy = { taskMs, sinceMs: nowMs };
    if (nowMs - busy.sinceMs > MAX_BUSY_MS)
      throw new RangeError(`This loop has run for ${MAX_BUSY_MS / 1000} s. End it, or do the work in a tool.`);
  };
}
