// Pairs the tests of two runs, the surest pairs first. Every step looks tests up by a key, so the time is linear.

import type { TestCase } from '../../../contracts/changes.ts';
import { countBy, groupBy } from '../../../contracts/collections.ts';
import { inferRenames } from './inferred-renames.ts';
import { type Key, type ListedTest, type Pair, Pairing, unpaired } from './pairing.ts';
import { baseKey, flatKey, leafKey, parseName, plainKey, prefixesOf, wordsOf } from './test-names.ts';

const MAX_CLASS_WORDS = 6;
const STEPS = [pairWithinSuites, followFiles, followSuites, pairAcrossSuites, pairAcrossFiles, pairWithNewSuites];

const inFile = (key: Key) => (entry: ListedTest) => {
  const name = key(entry);
  return name === undefined ? undefined : `${entry.file}\0${name}`;
};
const only = (applies: (entry: ListedTest) => boolean, key: Key) => (entry: ListedTest) =>
  applies(entry) ? key(entry) : undefined;
const isBare = ({ suites }: ListedTest) => suites.length === 0;
const isCase = ({ parameters }: ListedTest) => parameters !== '';
const isSingle = (entry: ListedTest) => !isCase(entry);
const wholeKey = (entry: ListedTest) => entry.whole;

export function pairTests(
  before: readonly TestCase[],
  after: readonly TestCase[],
  renamed: (path: string) => string,
  mapped: (name: string) => string,
): { pairs: Pair[]; lost: TestCase[]; gained: TestCase[] } {
  const old = before.map((test) => ({ ...parseName(mapped(test.name), test.file, renamed), test, isPaired: false }));
  const now = after.map((test) => ({ ...parseName(test.name, test.file), test, isPaired: false }));
  const pairing = new Pairing(old, now);
  if (![old, now].every((side) => side.some(({ file }) => file))) for (const entry of [...old, ...now]) entry.file = '';

  pairing.oneToOne(inFile(wholeKey));
  // A test may have kept the name that the playbook would change.
  const unmapped = ({ test }: ListedTest) =>
    mapped(test.name) === test.name ? undefined : parseName(test.name, test.file).whole;
  pairing.oneToOne(inFile(unmapped), inFile(wholeKey));
  for (const step of STEPS) if (unpaired(old).length > 0) step(pairing);

  const testsOf = (entries: ListedTest[]) => unpaired(entries).map(({ test }) => test);
  return { pairs: pairing.pairs, lost: testsOf(old), gained: testsOf(now) };
}

function followFiles(pairing: Pairing): void {
  const { old, now } = pairing;
  const moves = inferRenames(old, now, { groupOf: ({ file = '' }) => file, nameOf: (entry) => entry.plainLeaf });
  for (const entry of old) entry.file = moves.get(entry.file ?? '')?.file ?? entry.file;
  if (moves.size > 0) pairWithinSuites(pairing);
}

function followSuites(pairing: Pairing): void {
  const { old, now } = pairing;
  const groupOf = ({ file, plainSuites }: ListedTest) => `${file}\0${plainSuites}`;
  const isNear = (from: ListedTest, to: ListedTest) => Boolean(from.file) && from.file === to.file;
  const moves = inferRenames(old, now, { groupOf, nameOf: (entry) => entry.plainLeaf, isNear });
  for (const entry of old) {
    const { file, plainSuites } = moves.get(groupOf(entry)) ?? entry;
    Object.assign(entry, { file, plainSuites });
  }
  if (moves.size > 0) pairWithinSuites(pairing);
}

/** The same name in another spelling, or with parameters. */
function pairWithinSuites(pairing: Pairing): void {
  for (const key of [wholeKey, flatKey, plainKey]) pairing.oneToOne(inFile(key));
  // `test_sum_empty` as `test_sum[empty]`.
  const spelledOut = (entry: ListedTest) => `${entry.plainSuites}\0${spelled(entry)}`;
  pairing.oneToOne(inFile(only(isSingle, baseKey)), inFile(only(isCase, spelledOut)));
  pairing.oneToMany(inFile(only(isSingle, baseKey)), inFile(only(isCase, baseKey)));
}

/** A namesake in another file is another test, unless the name is the only one of its kind or its file is gone. */
function pairAcrossFiles(pairing: Pairing): void {
  const files = new Set(pairing.now.map(({ file }) => file));
  const [names, leaves] = [new Map(countBy(pairing.old, plainKey)), new Map(countBy(pairing.old, leafKey))];
  const isUnique = (entry: ListedTest) =>
    (entry.plainSuites ? names.get(plainKey(entry)) : leaves.get(leafKey(entry))) === 1;
  const mayMove = (entry: ListedTest) => !entry.file || !files.has(entry.file) || isUnique(entry);
  pairing.oneToOne(only(mayMove, plainKey), plainKey);
  pairing.oneToOne(
    plainKey,
    only(({ file }) => !file, plainKey),
  );
}

/** A method that became a function, or a test that was put in a suite. */
function pairAcrossSuites(pairing: Pairing): void {
  // `FIFOCacheTest.test_get` as `test_fifo_cache_get`, `test_get_fifo` or `test_get[fifo]`.
  const most = unpaired(pairing.old).reduce((count, entry) => Math.max(count, entry.plainSuites.split(' ').length), 0);
  for (let count = Math.min(most, MAX_CLASS_WORDS); count > 0; count--) {
    const classOf = ({ plainSuites }: ListedTest) => plainSuites.split(' ').slice(0, count).join(' ');
    const hasWords = (entry: ListedTest) => isSingle(entry) && entry.plainSuites.split(' ').length >= count;
    const before = only(hasWords, (entry) => `${classOf(entry)} ${entry.plainLeaf}`);
    const behind = only(hasWords, (entry) => `${entry.plainLeaf} ${classOf(entry)}`);
    for (const key of [before, behind]) pairing.oneToOne(inFile(key), inFile(only(isBare, spelled)));
    pairing.oneToOne(
      behind,
      only((entry) => isBare(entry) && isCase(entry), spelled),
    );
  }
  pairing.oneToOne(inFile(leafKey), inFile(only(isBare, leafKey)));
  const known = new Set(pairing.old.map(inFile(({ plainSuites }) => plainSuites)));
  const isInNewSuite = (entry: ListedTest) => !known.has(`${entry.file}\0${entry.plainSuites}`);
  pairing.oneToOne(inFile(only(isBare, leafKey)), inFile(only(isInNewSuite, leafKey)));
  const inner = (entry: ListedTest) => `${entry.plainSuites.split(' > ').slice(1).join(' > ')}\0${leafKey(entry)}`;
  pairing.oneToOne(inFile(plainKey), inFile(only(isInNewSuite, inner)));
  const leafOnly = ({ plainLeaf }: ListedTest) => plainLeaf;
  pairing.oneToMany(
    inFile(only(isSingle, leafOnly)),
    inFile(only((entry) => isBare(entry) && isCase(entry), leafOnly)),
  );
}

/** A test that now holds tests is no longer listed itself. Nor is a file of bare assertions. */
function pairWithNewSuites(pairing: Pairing): void {
  const suitesOf = (entries: ListedTest[]) => {
    const held = entries.flatMap((entry) =>
      [...new Set([...prefixesOf(entry.whole), ...entry.suites])].map((suite) => ({ suite, entry })),
    );
    return groupBy(held, ({ suite, entry }) => `${entry.file}\0${suite}`);
  };
  const [oldSuites, newSuites] = [suitesOf(pairing.old), suitesOf(pairing.now)];
  for (const from of unpaired(pairing.old)) {
    const key = `${from.file}\0${from.whole}`;
    const held = newSuites.get(key)?.map(({ entry }) => entry) ?? [];
    // A suite that was there before was listed only if it alone failed.
    if (!held[0] || (oldSuites.has(key) && from.test.status !== 'failed')) continue;
    const fresh = oldSuites.has(key) ? [] : unpaired(held);
    for (const to of fresh) pairing.pair(from, to);
    if (fresh.length === 0) pairing.pair(from, held[0]);
    newSuites.delete(key);
  }
  const isWholeFile = ({ test }: ListedTest) => test.name === test.file;
  pairing.oneToOne(
    inFile(only(isWholeFile, () => '')),
    inFile(() => ''),
  );
}

function spelled({ plainLeaf, parameters }: ListedTest): string {
  return parameters ? `${plainLeaf} ${wordsOf(parameters).join(' ')}` : plainLeaf;
}
