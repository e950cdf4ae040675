import type { Verdict } from '../../contracts/findings.ts';
import type { Ledger } from '../../record/ledger.ts';
import { verifiersOf } from './types.ts';

/** By finding. A panel's verdict counts once every member has given one. */
export function verdictsOf(ledger: Ledger): Map<string, Verdict> {
  const verdicts = new Map<string, Verdict>();
  const byPanelist = new Map<string, Map<number, Verdict>>();
  for (const { task, result } of verifiersOf(ledger)) {
    const { panelist } = task;
    for (const [id, verdict] of Object.entries(result?.verdicts ?? {})) {
      const given = (byPanelist.get(id) ?? new Map<number, Verdict>()).set(panelist?.index ?? 0, verdict);
      byPanelist.set(id, given);
      if (!panelist) verdicts.set(id, verdict);
      else if (given.size === panelist.names.length) verdicts.set(id, panelVerdict(verdict, given, panelist.names));
    }
  }
  return verdicts;
}

/** A panel does not vote: it confirms or refutes only as one, and otherwise the reader is told who said what. */
function panelVerdict(last: Verdict, given: Map<number, Verdict>, names: string[]): Verdict {
  const all = names.flatMap((_, index) => given.get(index) ?? []);
  const agreed = <Key extends keyof Verdict>(key: Key) =>
    all.every((each) => each[key] === last[key]) ? last[key] : undefined;
  return {
    severity: agreed('severity'),
    cwe: agreed('cwe'),
    sameAs: agreed('sameAs'),
    verdict: agreed('verdict') ?? 'unsure',
    reason: all.map(({ verdict, reason }, index) => `${names[index]} (${verdict}): ${reason}`).join('\n'),
    evidence: all.flatMap(({ evidence }) => evidence),
    by: last.by,
  };
}
