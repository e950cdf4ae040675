// From what the agents said to the findings of the report.

import type { Planning } from '../../agents/planning/assign.ts';
import type { Evidence, Finding, Severity, Verdict } from '../../contracts/findings.ts';
import { checksOf } from '../../contracts/manifest.ts';
import { blamedBy, isAnchoredIn, mergeByCause, mergePairs, withCandidates, withSites } from '../../findings/causes.ts';
import { codeOf } from '../../findings/cited-code.ts';
import { idsOf } from '../../findings/identity.ts';
import { overlaps } from '../../findings/spans.ts';
import { dispose, type Judged, judge, withVerdict } from '../../record/judge.ts';
import { isReporting, type Ledger, resultsOf } from '../../record/ledger.ts';
import type { RunRecord } from '../../record/record.ts';
import { scanOnce } from './scan.ts';
import { decisionsOf } from './types.ts';
import { verdictsOf } from './verdicts.ts';

export function judgeAudit(
  { manifest, ledger }: Pick<RunRecord, 'manifest' | 'ledger'>,
  candidates: Finding[] = [],
): Judged {
  const verdicts = verdictsOf(ledger);
  if (!manifest.depth) return judge(ledger, candidates, verdicts);
  const judged = (finding: Finding) => corrected(withVerdict(finding, verdictOf(finding, verdicts)));
  const all = withCandidates(reportedCauses(ledger).map(judged), candidates.map(judged));
  const isRefuted = ({ verdict }: Finding) => verdict?.verdict === 'refuted';
  const decisions = resultsOf(decisionsOf(ledger));
  const standing = mergePairs(
    all.filter((finding) => !isRefuted(finding)),
    [
      ...[...verdicts].flatMap(([id, { sameAs }]): [string, string][] => (sameAs ? [[id, sameAs]] : [])),
      ...decisions.flatMap(({ merged = [] }) => merged.map(({ id, into }): [string, string] => [id, into])),
    ],
  );
  const ratings = decisions.flatMap(({ rerated = [] }) => rerated);
  const classes = new Map(checksOf(manifest).map(({ id, cwe }) => [id, cwe]));
  const finished = [...standing, ...all.filter(isRefuted)].map((finding) => {
    const rating = ratings.findLast(({ id }) => idsOf(finding).includes(id));
    const whole = { ...finding, cwe: finding.cwe ?? classes.get(finding.check), sites: withSites([finding]) };
    return rerate(whole, rating?.severity, 'lead', rating?.reason);
  });
  // Only a verifier's quote, or a person, takes an alert away.
  return dispose(manifest.alerts ? [] : ledger, finished);
}

/** For a plan: it runs the rules again if their matches are lost. */
export async function judgeSoFar(planning: Planning): Promise<Judged> {
  return judgeAudit(planning, (await scanOnce(planning)).candidates);
}

/** What models have reported, merged as far as code can tell. */
export function reportedCauses(ledger: Ledger): Finding[] {
  return mergeByCause(
    resultsOf(ledger)
      .filter(isReporting)
      .flatMap(({ findings }) => findings),
  );
}

/** A finding shares the verdict on a report that was merged into it, but is refuted only on its own words. */
function verdictOf(finding: Finding, verdicts: Map<string, Verdict>): Verdict | undefined {
  const shared = idsOf(finding).map((id) => verdicts.get(id));
  return shared[0] ?? shared.find((verdict) => verdict && verdict.verdict !== 'refuted');
}

function corrected(finding: Finding): Finding {
  const { verdict } = finding;
  if (!verdict) return finding;
  if (verdict.verdict !== 'confirmed') return { ...finding, basis: 'read' };
  const [cwe, fix] = [verdict.cwe ?? finding.cwe, verdict.fix?.trim() || finding.fix];
  return rerate(
    { ...finding, cwe, fix, basis: isTraced(finding, verdict) ? 'traced' : 'read' },
    verdict.severity,
    'verifier',
  );
}

/** The verifier has quoted where the input enters, or else both the flaw and a step on the way to it. */
function isTraced(finding: Finding, { evidence }: Verdict): boolean {
  const isAtFlaw = (cited: Evidence) => blamedBy(finding).some((blamed) => overlaps(blamed, cited));
  const hasStep = evidence.some((cited) => cited.role !== 'guard' && !isAnchoredIn(finding, [cited]));
  const hasWay = evidence.length > 1 && hasStep && evidence.some(isAtFlaw);
  // Input can enter on the flaw's own line, but is then only a part of it.
  const isSource = (cited: Evidence) =>
    cited.role === 'source' && (!isAnchoredIn(finding, [cited]) || cited.quote.trim() !== codeOf(cited).trim());
  return hasWay || evidence.some(isSource);
}

function rerate(finding: Finding, severity: Severity | undefined, by: 'verifier' | 'lead', reason?: string): Finding {
  if (!severity || severity === finding.severity) return finding;
  return { ...finding, severity, rerated: { from: finding.severity, by, reason } };
}
