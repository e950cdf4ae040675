// Judged alerts go back out under their scanner's name, rules and fingerprints, so that they take the place of its own.
import { uniqueBy } from '../contracts/collections.ts';
import type { DroppedFinding, Finding } from '../contracts/findings.ts';
import type { Alert, Report } from '../contracts/report.ts';
import { location, message, rule } from './sarif-parts.ts';
import { capitalize } from './text.ts';

/** The tool and the results of a run, for each scanner. */
export function alertRuns(report: Report) {
  const { scanners = [], alerts = [] } = report;
  const findings = new Map([...report.dropped, ...report.findings].map((finding) => [finding.id, finding]));
  const descriptions = new Map(report.checks.map(({ id, description }) => [id, description]));
  return scanners.map(({ tool: name, category }) => {
    const own = alerts.filter(({ tool, scanner }) => tool === name && scanner.category === category);
    const rules = uniqueBy(own, (alert) => alert.rule).map(({ rule: id, severity, cwe, scanner }) => ({
      ...rule({ id, severity, cwe, description: descriptions.get(id) ?? id }),
      helpUri: scanner.helpUri,
    }));
    const indexes = new Map(rules.map(({ id }, index) => [id, index]));
    const results = own.map((alert) => ({
      ruleId: alert.rule,
      ruleIndex: indexes.get(alert.rule),
      ...resultOf(alert, findings.get(alert.finding ?? ''), report.target.prefix),
    }));
    return {
      tool: { driver: { name, rules } },
      automationDetails: category === undefined ? undefined : { id: category },
      results,
    };
  });
}

function resultOf(alert: Alert, finding: Finding | DroppedFinding | undefined, prefix: string) {
  const { path, line, outcome, reason, scanner } = alert;
  const guards = (outcome === 'refuted' && finding?.verdict?.evidence) || [];
  const justification = finding && 'by' in finding ? finding.reason : undefined;
  const suppressions = [
    ...(scanner.isSuppressed ? [{ kind: 'inSource' }] : []),
    ...(justification === undefined ? [] : [{ kind: 'external', status: 'accepted', justification }]),
  ];
  return {
    level: scanner.level,
    message: message(`${alert.message}\n\n${capitalize(outcome.replace('_', ' '))}, by Muster: ${reason}`),
    ...(path && {
      locations: [location({ path, startLine: line, ...scanner.region }, path.startsWith('/') ? '' : prefix)],
    }),
    ...(guards.length > 0 && {
      relatedLocations: guards.map((guard, index) => ({
        id: index + 1,
        ...location(guard, prefix),
        message: message('guard'),
      })),
    }),
    fingerprints: scanner.fingerprints,
    partialFingerprints: scanner.partialFingerprints,
    ...(suppressions.length > 0 && { suppressions }),
    ...(finding?.fate && { baselineState: finding.fate === 'new' ? 'new' : 'unchanged' }),
    properties: { outcome, id: finding?.id, severity: finding?.severity, owners: finding?.owners },
  };
}
