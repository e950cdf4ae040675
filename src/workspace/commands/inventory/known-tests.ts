// Tells whether a test that fails is one that failed before. In doubt, it is not.

import type { TestCase } from '../../../contracts/changes.ts';
import { groupBy } from '../../../contracts/collections.ts';
import { baseKey, flatKey, isSameFile, leafKey, parseName, plainKey, type TestName } from './test-names.ts';

interface KnownTest extends TestName {
  hadFailed: boolean;
  /** It has failed, and has excused nothing yet. */
  canExcuse: boolean;
}

interface NameMatch {
  known: (test: TestName) => string | undefined;
  /** The key of the test that fails now, if it is not made in the same way. */
  failing?: (test: TestName) => string | undefined;
  /** It could confuse two tests, unless the list of all tests shows that there is only one. */
  needsList?: true;
}

const bareLeafKey = (test: TestName) => (test.suites.length === 0 ? leafKey(test) : undefined);

const SAME_NAME: NameMatch = { known: ({ whole }) => whole };
/** The surest first. */
const NAME_MATCHES: NameMatch[] = [
  SAME_NAME,
  { known: flatKey },
  { known: ({ plainSuites, leaf, parameters }) => `${plainSuites}\0${leaf}${parameters}` },
  { known: plainKey, needsList: true },
  // It became parametrised, left its class, or was put in a suite.
  { known: (test) => (test.parameters ? undefined : baseKey(test)), failing: baseKey, needsList: true },
  { known: leafKey, failing: bareLeafKey, needsList: true },
  { known: bareLeafKey, failing: leafKey, needsList: true },
];

export class KnownTests {
  private readonly tests: KnownTest[];
  private readonly files: Set<string | undefined>;
  private readonly hasList: boolean;
  private readonly indexes = new Map<NameMatch, Map<string, KnownTest[]>>();

  /** A test that is among both the titles and the list counts once. */
  constructor(titles: string[], list: TestCase[] | undefined, renamed: (path: string) => string) {
    const failed = titles.map((title) => ({ ...parseTitle(title, renamed), hadFailed: true, canExcuse: true }));
    const titled = groupBy(failed, flatBaseOf);
    const listed = (list ?? []).flatMap(({ name, file, status }) => {
      const hadFailed = status === 'failed';
      const test = { ...parseName(name, file, renamed), hadFailed, canExcuse: hadFailed };
      const twins = hadFailed ? (titled.get(flatBaseOf(test)) ?? []) : [];
      const index = twins.findIndex(
        ({ file: other, parameters }) =>
          isSameFile(other, test.file) && (parameters === test.parameters || test.parameters === ''),
      );
      const [twin] = index < 0 ? [] : twins.splice(index, 1);
      if (twin) twin.file ??= test.file;
      return twin ? [] : [test];
    });
    this.tests = [...failed, ...listed];
    this.files = new Set(this.tests.map(({ file }) => file));
    this.hasList = list !== undefined;
  }

  /** For each title, whether it is excused. Those that kept their names choose first. */
  excuse(titles: string[]): boolean[] {
    const failing = titles.map((title) => parseTitle(title));
    const verdicts: (boolean | undefined)[] = failing.map(() => undefined);
    for (const match of NAME_MATCHES.filter(({ needsList }) => this.hasList || !needsList))
      for (const [index, test] of failing.entries()) verdicts[index] ??= this.verdictOn(test, match);
    return verdicts.map(Boolean);
  }

  /** Undefined if no known test is like it. */
  private verdictOn(test: TestName, match: NameMatch): boolean | undefined {
    const key = (match.failing ?? match.known)(test);
    const alike = (key && this.indexFor(match).get(key)) || [];
    const exact = alike.filter(({ file }) => file === test.file);
    // A file that had no tests is a new home for them, or a helper that declares them.
    const hasMoved = this.hasList && !match.needsList && alike.length === 1 && !this.files.has(test.file);
    const candidates = exact.length > 0 ? exact : alike.filter(({ file }) => hasMoved || isSameFile(file, test.file));
    if (candidates.length === 0) return undefined;
    const isSure = (match === SAME_NAME && exact.length > 0) || candidates.every(({ hadFailed }) => hadFailed);
    const excuse = isSure ? candidates.find(({ canExcuse }) => canExcuse) : undefined;
    if (excuse) excuse.canExcuse = false;
    return excuse !== undefined;
  }

  private indexFor(match: NameMatch): Map<string, KnownTest[]> {
    const index = this.indexes.get(match) ?? groupBy(this.tests, (test) => match.known(test) ?? '');
    this.indexes.set(match, index);
    return index;
  }
}

function flatBaseOf({ suites, leaf }: TestName): string {
  return [...suites, leaf].join(' ');
}

function parseTitle(title: string, renamed?: (path: string) => string): TestName {
  const [, file, name = title] = /^([^>]+\.(?:[cm]?[jt]sx?|vue|py|rs|rst|txt|md)) > (.*)$/.exec(title) ?? [];
  return parseName(name, file, renamed);
}
