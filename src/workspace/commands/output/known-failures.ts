// Tells the failures of one run of a command from those of another.
import type { TestCase } from '../../../contracts/changes.ts';
import { groupBy } from '../../../contracts/collections.ts';
import { KnownTests } from '../inventory/known-tests.ts';
import { type Failure, headlineOf, sortOutput } from './failures.ts';
import { withoutNoise } from './noise.ts';

const UNEXPLAINED = 'Other output: ';
const POSITION = /(?<=\.\w{1,5})(?::\d+){1,2}|\(\d+,\d+\)|\bline \d+/g;
const PATH = /[^\s'"`:()[\]]+/g;

/** Undefined where the output may hold a failure that is not in the list. */
export function failuresIn(output: string): Failure[] | undefined {
  const { failures, unexplained, isComplete } = sortOutput(output);
  if (!isComplete || failures.length === 0) return undefined;
  const others = unexplained.map((passage): Failure => {
    const title = UNEXPLAINED + headlineOf(passage);
    return { title, text: [title, ...passage].join('\n'), kind: 'diagnostic' };
  });
  return [...failures, ...others];
}

/** What had failed before, as its command's output and its report of tests tell. */
export interface Known {
  failures: Failure[];
  tests?: TestCase[];
}

/** Each known failure excuses one. `renamed` gives the path that a file of then has now. */
export function withoutKnown(failures: Failure[], known: Known, renamed = (path: string) => path): Failure[] {
  const isTest = ({ kind }: Failure) => kind === 'test';
  const titlesOf = (some: Failure[]) => some.filter(isTest).map(({ title }) => title);
  const excused = new KnownTests(titlesOf(known.failures), known.tests, renamed).excuse(titlesOf(failures));
  const others = groupBy(
    known.failures.filter((failure) => !isTest(failure)),
    (failure) => keyOf(failure, renamed),
  );
  let tests = 0;
  return failures.filter((failure) => (isTest(failure) ? !excused[tests++] : !others.get(keyOf(failure))?.pop()));
}

/** Output that is not understood is the same only if all of it is. */
function keyOf({ kind, title, text }: Failure, renamed = (path: string) => path): string {
  const lines = title.startsWith(UNEXPLAINED) ? text.split('\n').slice(1) : [title];
  const keys = lines.map((line) => {
    // A path at the start may hold spaces.
    const [start = ''] = line.split(/: | > /, 1);
    const rest = line.slice(start.length).replace(PATH, (word) => renamed(word));
    const moved = renamed(start) === start ? start.replace(PATH, (word) => renamed(word)) : renamed(start);
    return (withoutNoise([moved + rest])[0] ?? moved + rest).replace(POSITION, '');
  });
  return `${kind}\0${keys.sort().join('\n')}`;
}
