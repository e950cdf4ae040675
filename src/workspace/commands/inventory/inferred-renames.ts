// Tells from the tests in them which files or suites were renamed.
import { countBy, groupBy } from '../../../contracts/collections.ts';

interface Grouping<T> {
  groupOf: (test: T) => string;
  nameOf: (test: T) => string;
  /** Whether a single shared name is evidence enough. */
  isNear?: (from: T, to: T) => boolean;
}

/**
 * For each group that is gone, a test of the new group that took its place: one that holds most of its names, among
 * them two that no other group has. Names that many groups share, as through a mixin, prove nothing.
 */
export function inferRenames<T>(old: T[], now: T[], { groupOf, nameOf, isNear }: Grouping<T>): Map<string, T> {
  const [oldGroups, newGroups] = [groupBy(old, groupOf), groupBy(now, groupOf)];
  const gone = [...oldGroups].filter(([group]) => !newGroups.has(group));
  const renames = new Map<string, T>();
  if (gone.length === 0) return renames;
  const ownersIn = (tests: T[]) =>
    new Map([...groupBy(tests, nameOf)].map(([name, namesakes]) => [name, [...new Set(namesakes.map(groupOf))]]));
  const [oldOwners, newOwners] = [ownersIn(old), ownersIn(now)];
  const namesIn = new Map([...newGroups].map(([group, tests]) => [group, new Set(tests.map(nameOf))]));
  for (const [group, tests] of gone) {
    const names = [...new Set(tests.map(nameOf))];
    const votes = names.flatMap((name) => {
      const owners = newOwners.get(name) ?? [];
      return owners.length === 1 && oldOwners.get(name)?.length === 1 ? owners : [];
    });
    const [best = '', count = 0] = countBy(votes, String)[0] ?? [];
    const [from, to] = [tests[0], newGroups.get(best)?.[0]];
    if (!from || !to || count === 0 || oldGroups.has(best)) continue;
    const shared = names.filter((name) => namesIn.get(best)?.has(name)).length;
    if (shared * 2 > names.length && (count > 1 || isNear?.(from, to))) renames.set(group, to);
  }
  return renames;
}
