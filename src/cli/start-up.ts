import { setFlagsFromString } from 'node:v8';

const START_UP_MS = 4000;

/**
 * Loading Temporal's SDK makes code hot that never runs again, and optimising it takes a third of a short command's
 * processor time. The flag holds for the whole process, so the library never sets it.
 */
export function deferOptimizer(): void {
  setFlagsFromString('--no-opt');
  // The HTTP parser is one huge WebAssembly function, which takes longer to optimise than it ever runs.
  setFlagsFromString('--liftoff-only');
  setTimeout(() => setFlagsFromString('--opt'), START_UP_MS).unref();
}

/** They are about Temporal's bundler, on newer versions of Node, and nothing that a user could fix. */
export function hideDeprecations(): void {
  if (!process.env.MUSTER_DEBUG && !process.noDeprecation) process.noDeprecation = true;
}

/** On a large machine V8 lets a heap grow to four times what is in use before it collects. A host runs for days. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=25');
}
