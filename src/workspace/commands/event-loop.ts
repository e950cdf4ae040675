import { setImmediate } from 'node:timers/promises';

const BUSY_MS = 20;

let lastMs = performance.now();

/** Called between synchronous steps, it lets heartbeats and signals through however many steps there are. */
export async function yieldIfBusy(): Promise<void> {
  if (performance.now() - lastMs < BUSY_MS) return;
  await setImmediate();
  lastMs = performance.now();
}
