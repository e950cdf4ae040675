import type { Evidence, Finding, Verdict } from '../../contracts/findings.ts';
import type { Report } from '../../contracts/report.ts';

/** A run's report as a part of its campaign's, where ids and paths must tell the repositories apart. */
export function within(name: string, report: Report): Report {
  const at = (id: string) => `${name}/${id}`;
  const placed = (evidence: Evidence[]) => evidence.map((cited) => ({ ...cited, path: at(cited.path) }));
  const cited = <T extends { id: string; evidence: Evidence[]; verdict?: Verdict }>(item: T): T => ({
    ...item,
    id: at(item.id),
    evidence: placed(item.evidence),
    verdict: item.verdict && { ...item.verdict, evidence: placed(item.verdict.evidence) },
  });
  const finding = <T extends Finding>(item: T): T => ({
    ...cited(item),
    repository: name,
    sites: item.sites && placed(item.sites),
    mergedIds: item.mergedIds?.map(at),
  });
  const { comparison } = report;
  return {
    ...report,
    findings: report.findings.map(finding),
    dropped: report.dropped.map(finding),
    coverage: { files: report.coverage.files.map((file) => ({ ...file, path: at(file.path) })) },
    openQuestions: report.openQuestions.map((each) => ({ ...each, id: at(each.id), paths: each.paths.map(at) })),
    actions: report.actions.map((action) => ({ ...action, id: at(action.id) })),
    pullRequests: report.pullRequests?.map((each) => ({ ...each, repository: name })),
    refusedDecisions: report.refusedDecisions?.map((refused) => ({ ...refused, action: at(refused.action) })),
    comparison: comparison && { ...comparison, findings: comparison.findings.map(cited) },
  };
}
