import type { TestCase } from '../../../contracts/changes.ts';
import { pairTests } from './pair-tests.ts';
import { isSameFile, prefixesOf, tidy } from './test-names.ts';

export interface TestComparison {
  before: number;
  after: number;
  /** As they were before, but in their renamed files. */
  lost: TestCase[];
  newlySkipped: TestCase[];
  /** Those that did not fail before. A new test that fails is here as well as in `gained`. */
  newlyFailing: TestCase[];
  gained: TestCase[];
  /** Still there under another name, or in another file than renames explain. A test that was split has several. */
  renamed: { from: TestCase; to: TestCase }[];
}

/** `renamed` gives the path that a file has now, and `mapped` the name that the playbook says a test has now. */
export function compareTests(
  before: readonly TestCase[],
  after: readonly TestCase[],
  renamed: (path: string) => string,
  mapped: (name: string) => string = (name) => name,
): TestComparison {
  const moved = (test: TestCase) => (test.file === undefined ? test : { ...test, file: renamed(test.file) });
  const { pairs, lost, gained } = pairTests(before, after, renamed, mapped);
  const changed = pairs
    .filter(({ from, to, isShared }) => !isShared && from.status !== to.status)
    .map(({ from, to }) => ({ ...moved(from), ...to }));

  // Some runners name a skipped suite but not its tests, which are then skipped rather than lost.
  const skipped = new Set(gained.filter(({ status }) => status === 'skipped').map(({ name }) => tidy(name)));
  const suitesOf = ({ name }: TestCase) => prefixesOf(tidy(mapped(name))).filter((suite) => skipped.has(suite));
  const unlisted = lost.filter((test) => suitesOf(test).length > 0);
  const suites = new Set(unlisted.flatMap(suitesOf));
  const fresh = gained.filter(({ name, status }) => status !== 'skipped' || !suites.has(tidy(name)));
  for (const test of unlisted) if (test.status !== 'skipped') changed.push({ ...moved(test), status: 'skipped' });

  return {
    before: before.length,
    after: after.length - (gained.length - fresh.length) + unlisted.length,
    lost: lost.filter((test) => suitesOf(test).length === 0).map(moved),
    newlySkipped: changed.filter(({ status }) => status === 'skipped'),
    newlyFailing: [...changed, ...fresh].filter(({ status }) => status === 'failed'),
    gained: fresh,
    renamed: pairs
      .filter(({ from, to }) => tidy(from.name) !== tidy(to.name) || !isSameFile(moved(from).file, to.file))
      .map(({ from, to }) => ({ from, to })),
  };
}
