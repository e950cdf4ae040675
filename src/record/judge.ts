import type { LeadWork, ReportingWork, Result } from '../contracts/agent.ts';
import { uniqueBy } from '../contracts/collections.ts';
import type { DroppedFinding, Finding, Verdict } from '../contracts/findings.ts';
import { absorbCandidates, bySeverity, mergeFindings } from '../findings/merge.ts';
import { isReporting, type Ledger, leadsOf, resultsOf } from './ledger.ts';

export interface Judged {
  findings: Finding[];
  dropped: DroppedFinding[];
}

/** Gives every candidate and every reported finding its disposition. Silence changes nothing: only a reason drops one. */
export function judge(
  ledger: Ledger,
  candidates: readonly Finding[] = [],
  verdicts = new Map<string, Verdict>(),
): Judged {
  const results = resultsOf(ledger).filter(isReporting);
  const reported = absorbCandidates(mergeFindings(results.flatMap((result) => result.findings)), candidates);
  const found = [...reported.findings, ...reported.untaken];
  return dispose(
    ledger,
    found.map((finding) => withVerdict(finding, verdicts.get(finding.id))),
  );
}

/** Drops those that were refuted or set aside, and the claims whose evidence did not hold. */
export function dispose(ledger: Ledger, found: Finding[]): Judged {
  const dismissedBy = {
    auditor: dismissals(resultsOf(ledger.filter(({ task }) => task.role !== 'lead')).filter(isReporting)),
    lead: dismissals(resultsOf(leadsOf(ledger))),
  };

  const judged: Judged = { findings: [], dropped: [] };
  for (const finding of found.toSorted(bySeverity)) {
    const drop = (by: DroppedFinding['by'], reason: string) => judged.dropped.push({ ...finding, by, reason });
    const auditorsReason = finding.status === 'candidate' && dismissedBy.auditor.get(finding.id);
    const leadsReason = dismissedBy.lead.get(finding.id);
    if (auditorsReason) drop('auditor', auditorsReason);
    else if (finding.verdict?.verdict === 'refuted') drop('verifier', finding.verdict.reason);
    else if (leadsReason) drop('lead', leadsReason);
    else judged.findings.push(finding);
  }
  const unproven = resultsOf(ledger)
    .filter(isReporting)
    .flatMap((result) => result.unproven);
  return { ...judged, dropped: [...judged.dropped, ...uniqueBy(unproven, ({ id }) => id)] };
}

export function withVerdict(finding: Finding, verdict: Verdict | undefined): Finding {
  if (!verdict) return finding;
  return { ...finding, verdict, status: verdict.verdict === 'confirmed' ? 'confirmed' : 'unverified' };
}

function dismissals(results: Result<ReportingWork | LeadWork>[]): Map<string, string> {
  const given = results.flatMap(({ status, dismissed }) => (status === 'done' ? dismissed : []));
  return new Map(given.map(({ id, reason }) => [id, reason]));
}
