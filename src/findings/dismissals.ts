import type { Finding } from '../contracts/findings.ts';
import type { Dismissal } from '../contracts/memory.ts';
import type { Source } from '../workspace/source.ts';
import { timesIn } from './cited-code.ts';
import { idsOf } from './identity.ts';
import { isGraverFlaw } from './merge.ts';

/** Gives the entries that are about a finding, whether or not they have lapsed. */
export function dismissalFinder(entries: readonly Dismissal[]): (finding: Finding) => Dismissal[] {
  const byId = new Map(entries.flatMap((entry) => idsOf(entry).map((id) => [id, entry])));
  return (finding) =>
    [...new Set(idsOf(finding).flatMap((id) => byId.get(id) ?? []))].filter((entry) => !isGraverFlaw(finding, entry));
}

export function hasExpired({ until }: Dismissal, today: string): boolean {
  return until !== undefined && until <= today;
}

/** The first file in which the code that an entry cites no longer stands. */
export async function changedFileOf({ cited }: Pick<Dismissal, 'cited'>, source: Source): Promise<string | undefined> {
  // Equal lines are told apart by their order, so when one goes, another may take its id.
  for (const { path, code, times = 1 } of cited) if ((await timesIn(source, path, code)) < times) return path;
  return undefined;
}
