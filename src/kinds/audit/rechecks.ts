import type { Finding, Verdict } from '../../contracts/findings.ts';
import { withVerdict } from '../../record/judge.ts';
import type { Ledger } from '../../record/ledger.ts';
import { recheckersOf } from './types.ts';

/** What verifiers have made of the baseline's findings that were not reported again. One is put back only with a quote. */
export function rechecksOf(ledger: Ledger): {
  verdicts: Record<string, Verdict>;
  stillThere: Finding[];
  gaps: string[];
} {
  const verdicts: Record<string, Verdict> = {};
  const stillThere = new Map<string, Finding>();
  const open = new Map<string, string>();
  for (const { task, result } of recheckersOf(ledger)) {
    for (const finding of task.findings) {
      const verdict = result?.verdicts[finding.id];
      if (!verdict) {
        open.set(finding.id, result?.stop?.message ?? 'not reached');
        continue;
      }
      open.delete(finding.id);
      verdicts[finding.id] = verdict;
      if (verdict.verdict !== 'confirmed' || verdict.evidence.length === 0) continue;
      const anchor = task.gone[finding.id]?.some(({ role }) => role === 'anchor') ? verdict.evidence.slice(0, 1) : [];
      stillThere.set(finding.id, withVerdict({ ...finding, evidence: [...anchor, ...finding.evidence] }, verdict));
    }
  }
  const gaps =
    open.size > 0
      ? [`Of the baseline's findings, ${open.size} could not be looked at again: ${[...open.values()].at(-1)}.`]
      : [];
  return { verdicts, stillThere: [...stillThere.values()], gaps };
}
