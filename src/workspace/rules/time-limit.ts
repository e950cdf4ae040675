import { createContext, Script } from 'node:vm';

const MAX_BLOCKING_MS = 1000;
const context = createContext({ work: undefined });
const script = new Script('work()');

/**
 * Runs synchronous work, and returns undefined if it had to be stopped after a second. Nothing but a script's timeout can
 * stop a regular expression that backtracks. That goes by the clock, so work that got little of the processor, as when
 * the machine slept, is run again from its start.
 */
export function withinTimeLimit<T extends object>(work: () => T): T | undefined {
  context.work = work;
  try {
    for (let timeout = MAX_BLOCKING_MS; ; timeout *= 2) {
      const startMs = processorMs();
      try {
        return script.runInContext(context, { timeout });
      } catch (error) {
        if (error instanceof RangeError) return undefined;
        // This error belongs to the script's context, so it is no instance of our Error.
        if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
        if (processorMs() - startMs > MAX_BLOCKING_MS / 2) return undefined;
      }
    }
  } finally {
    context.work = undefined;
  }
}

export function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
