import type { CommandResult, TestCase } from '../../../contracts/changes.ts';
import { messageOf } from '../../../contracts/errors.ts';
import type { TestReader } from '../../../contracts/playbook.ts';
import { CLIPPED } from '../output/failures.ts';
import { readJestJson, readJunit, readLines, readTap } from './formats.ts';

const READERS = { junit: readJunit, tap: readTap, 'jest-json': readJestJson, lines: readLines };

export function readInventory(result: CommandResult, reader: TestReader): { tests: TestCase[] } | { problem: string } {
  const { format, file } = reader;
  // unittest lists its tests on standard error, and Cargo names its targets there.
  const printed = format === 'lines' && !isBetterInStdout(result) ? result.output : result.stdout;
  const text = file === undefined ? printed : result.collected;
  if (text === undefined) return { problem: `The command left no ${file}. Have it write its ${format} report there.` };
  try {
    return { tests: READERS[format](text) };
  } catch (error) {
    const source = file ?? "The command's output";
    return { problem: `${source} is no ${format} report: ${messageOf(error)}. Check the command's reporter options.` };
  }
}

/** Standard output has more room. */
function isBetterInStdout({ output }: CommandResult): boolean {
  return CLIPPED.test(output) && !/^Ran \d+ tests? in /m.test(output);
}
