// Holds the tests of two runs, and pairs those that are still unpaired by their keys.
import type { TestCase } from '../../../contracts/changes.ts';
import { groupBy } from '../../../contracts/collections.ts';
import type { TestName } from './test-names.ts';

export interface ListedTest extends TestName {
  test: TestCase;
  isPaired: boolean;
}

export interface Pair {
  from: TestCase;
  to: TestCase;
  /** `from` has become a suite, and `to` is a test in it that has a pair of its own. */
  isShared?: boolean;
}

/** Undefined for a test that a step does not apply to. */
export type Key = (entry: ListedTest) => string | undefined;

export function unpaired(entries: ListedTest[]): ListedTest[] {
  return entries.filter(({ isPaired }) => !isPaired);
}

export class Pairing {
  readonly pairs: Pair[] = [];

  constructor(
    readonly old: ListedTest[],
    readonly now: ListedTest[],
  ) {}

  pair(from: ListedTest, to: ListedTest): void {
    this.pairs.push({ from: from.test, to: to.test, isShared: to.isPaired });
    from.isPaired = true;
    to.isPaired = true;
  }

  /** Among namesakes, those of the same status go together. */
  oneToOne(oldKey: Key, newKey = oldKey): void {
    for (const [from, to] of this.groups(oldKey, newKey)) {
      if (from.length > 1 || to.length > 1) {
        const byStatus = groupBy(to, ({ test }) => test.status);
        for (const [status, alike] of groupBy(from, ({ test }) => test.status)) this.zip(alike, byStatus.get(status));
      }
      this.zip(unpaired(from), unpaired(to));
    }
  }

  /** A test takes all the cases under its key. Several tests take one each, so that too few cases leave one lost. */
  oneToMany(oldKey: Key, newKey: Key): void {
    for (const [from, to] of this.groups(oldKey, newKey)) {
      if (from[0] && from.length === 1) for (const each of to) this.pair(from[0], each);
      else this.zip(from, to);
    }
  }

  private zip(from: ListedTest[], to: ListedTest[] = []): void {
    for (const [index, entry] of from.entries()) if (to[index]) this.pair(entry, to[index]);
  }

  private groups(oldKey: Key, newKey: Key): [ListedTest[], ListedTest[]][] {
    const [from, to] = [unpaired(this.old), unpaired(this.now)];
    if (from.length === 0 || to.length === 0) return [];
    const candidates = groupBy(to, (entry) => newKey(entry) ?? '');
    candidates.delete('');
    if (candidates.size === 0) return [];
    const wanted = groupBy(from, (entry) => {
      const key = oldKey(entry) ?? '';
      return candidates.has(key) ? key : '';
    });
    wanted.delete('');
    return [...wanted].map(([key, entries]) => [entries, candidates.get(key) ?? []]);
  }
}
