import { setImmediate } from 'node:timers/promises';

const BUSY_MS = 20;

let lastMs = performance.now();

/** Call it between synchronous steps. It lets heartbeats and signals through, at most every 20 ms. */
export async function yieldIfBusy(): Promise<void> {
  if (performance.now() - lastMs < BUSY_MS) return;
  await setImmediate();
  lastMs = performance.now();
}
