import type { CommandResult, TestCase } from '../../contracts/changes.ts';
import { groupBy } from '../../contracts/collections.ts';
import { messageOf } from '../../contracts/errors.ts';
import type { TestReader } from '../../contracts/playbook.ts';
import { readJestJson, readJunit, readTap } from './test-reports.ts';

const READERS = { junit: readJunit, tap: readTap, 'jest-json': readJestJson };

export interface TestComparison {
  before: number;
  after: number;
  /** As they were before, but in their renamed files. */
  lost: TestCase[];
  newlySkipped: TestCase[];
  /** Those that did not fail before. A new test that fails is here as well as in `gained`. */
  newlyFailing: TestCase[];
  gained: TestCase[];
}

export function readInventory(result: CommandResult, reader: TestReader): { tests: TestCase[] } | { problem: string } {
  const { format, file } = reader;
  const text = file === undefined ? result.stdout : result.collected;
  if (text === undefined) return { problem: `The command left no ${file}. Have it write its ${format} report there.` };
  try {
    return { tests: READERS[format](text) };
  } catch (error) {
    const source = file ?? "The command's output";
    return { problem: `${source} is no ${format} report: ${messageOf(error)}. Check the command's reporter options.` };
  }
}

/** Pairs the tests off one to one, the surest pairs first. */
export function compareTests(
  before: readonly TestCase[],
  after: readonly TestCase[],
  renamed: (path: string) => string,
  _mapped: (name: string) => string = (name) => name,
): TestComparison {
  const nameOf = ({ name }: TestCase) => name.replace(/\s+/g, ' ').trim();
  const placeOf = (test: TestCase) => `${test.file}\0${nameOf(test)}`;
  const andStatus = (keyOf: typeof nameOf) => (test: TestCase) => `${keyOf(test)}\0${test.status}`;
  let lost = before.map((test) => (test.file === undefined ? test : { ...test, file: renamed(test.file) }));
  let gained = [...after];
  const changed: TestCase[] = [];
  for (const keyOf of [andStatus(placeOf), placeOf, andStatus(nameOf), nameOf]) {
    const candidates = groupBy(gained, keyOf);
    lost = lost.filter((test) => {
      const match = candidates.get(keyOf(test))?.shift();
      if (match && match.status !== test.status) changed.push({ ...test, ...match });
      return !match;
    });
    gained = [...candidates.values()].flat();
  }
  // Some runners name a skipped suite but not its tests, which are then skipped rather than lost.
  const isUnder = (suite: TestCase, test: TestCase) => nameOf(test).startsWith(`${nameOf(suite)} > `);
  const suites = gained.filter((suite) => suite.status === 'skipped' && lost.some((test) => isUnder(suite, test)));
  const unlisted = new Set(lost.filter((test) => suites.some((suite) => isUnder(suite, test))));
  for (const test of unlisted) if (test.status !== 'skipped') changed.push({ ...test, status: 'skipped' });
  return {
    before: before.length,
    after: after.length - suites.length + unlisted.size,
    lost: lost.filter((test) => !unlisted.has(test)),
    newlySkipped: changed.filter(({ status }) => status === 'skipped'),
    newlyFailing: [...changed, ...gained].filter(({ status }) => status === 'failed'),
    gained: gained.filter((test) => !suites.includes(test)),
  };
}
