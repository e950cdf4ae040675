#!/usr/bin/env node

import { CommanderError } from 'commander';
import { hasCode, messageOf, UsageError } from '../contracts/errors.ts';
import { Exit } from './exit.ts';
import { say } from './output.ts';
import { createProgram } from './program.ts';
import { deferOptimizer, hideDeprecations, keepHeapSmall } from './start-up.ts';

deferOptimizer();
keepHeapSmall();
hideDeprecations();

let lostOutput: Error | undefined;
process.stdout.on('error', (error) => {
  // A reader that has seen enough, such as `head`, or a terminal that was closed, is no error.
  if (!hasCode(error, 'EPIPE') && !process.stdout.isTTY) lostOutput ??= error;
});
process.stderr.on('error', () => {}); // There is nowhere left to say so.

try {
  await createProgram().parseAsync();
} catch (error) {
  process.exitCode = reportError(error);
}
await flushed(process.stdout);
if (lostOutput)
  process.exitCode = reportError(
    new Error(`The output could not be written (${lostOutput.message}). Fix that, and print it again.`),
  );
await flushed(process.stderr);
// An open connection or an installer at work must not hold the command up.
process.exit();

/** A write's error is emitted after its callback. */
function flushed(stream: NodeJS.WriteStream): Promise<void> {
  return new Promise((resolve) => stream.write('', () => setImmediate(resolve)));
}

/** Returns the exit status. */
function reportError(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.complete : Exit.badUsage;
  say(`error: ${messageOf(error)}`);
  if (error instanceof UsageError) return Exit.badUsage;
  if (process.env.MUSTER_DEBUG) console.error(error);
  return Exit.incomplete;
}
