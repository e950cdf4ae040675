import { createContext, Script } from 'node:vm';

const MAX_BLOCKING_MS = 1000;
const context = createContext({ work: undefined });
const script = new Script('work()');

/**
 * Runs synchronous work, and returns undefined if it had to be stopped after a second.
 * Nothing but a script's timeout can stop a regular expression that backtracks.
 */
export function withinTimeLimit<T extends object>(work: () => T): T | undefined {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: MAX_BLOCKING_MS });
  } catch (error) {
    // This error belongs to the script's context, so it is no instance of our Error.
    if (Object(error).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' || error instanceof RangeError) return undefined;
    throw error;
  } finally {
    context.work = undefined;
  }
}
