import { isAtLeast } from '../contracts/choices.ts';
import { counted } from '../contracts/collections.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Finding, Severity } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import { idsOf, pick } from '../findings/identity.ts';
import { isOwnedBy } from './browse.ts';

export interface ReportFilter {
  /** An id, or the start of one. */
  finding?: string;
  /** The least severity. */
  severity?: Severity;
  /** As CODEOWNERS has it, with or without the @. */
  owner?: string;
}

/** The report with only some of its findings. It says so, so that it cannot pass for the whole. */
export function filterReport(report: Report, { finding, severity, owner }: ReportFilter): Report {
  const filteredBy = Object.entries({ finding, severity, owner }).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag} ${value}`,
  );
  if (filteredBy.length === 0) return report;
  const all = [...report.findings, ...report.dropped];
  const ofFixes = report.fixes?.map(({ finding: id }) => ({ id })) ?? [];
  const id = finding === undefined ? undefined : pick([...all, ...ofFixes], finding, 'finding', report.run).id;
  if (owner !== undefined) requireOwners(report);
  const isWanted = (each: Pick<Finding, 'id' | 'severity' | 'owners'>) =>
    (id === undefined || each.id === id) &&
    (!severity || isAtLeast(each.severity, severity)) &&
    (owner === undefined || isOwnedBy(each, owner));

  const [findings, dropped] = [report.findings.filter(isWanted), report.dropped.filter(isWanted)];
  const kept = new Set([...findings, ...dropped].flatMap(idsOf));
  const fixes = report.fixes?.filter((fix) => isWanted({ ...fix, id: fix.finding }));
  const { comparison } = report;
  return {
    ...report,
    filteredBy,
    summary: `${(fixes ?? findings).length} of ${counted((report.fixes ?? report.findings).length, 'finding')}, by ${filteredBy.join(' ')}.`,
    findings,
    dropped,
    fixes,
    groups: report.groups?.filter((group) => group.findings.some((each) => kept.has(each))),
    priorities: report.priorities.filter((each) => kept.has(each)),
    alerts: report.alerts?.filter((alert) => kept.has(alert.finding ?? '')),
    comparison: comparison && {
      ...comparison,
      findings: comparison.findings.filter((each) => kept.has(each.id) || isWanted(each)),
    },
  };
}

function requireOwners({ run, findings, dropped, fixes = [] }: Report): void {
  const all = [...findings, ...dropped, ...fixes];
  if (all.length > 0 && all.every(({ owners }) => !owners))
    throw new UsageError(`Run ${run} knows no owners, since its project had no CODEOWNERS. Add one, and run it again.`);
}
