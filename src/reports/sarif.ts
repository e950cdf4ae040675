import { uniqueBy } from '../contracts/collections.ts';
import type { Evidence, Finding, Quoted } from '../contracts/findings.ts';
import { version } from '../contracts/package.ts';
import type { Report } from '../contracts/report.ts';
import type { Wording } from '../kinds/kind.ts';
import { detailsOf, quotesOf } from './details.ts';
import { alertRuns } from './sarif-alerts.ts';
import { type Check, grades, location, message, rule } from './sarif-parts.ts';
import { formatNumber, printable, printableJson } from './text.ts';
import {
  describeScope,
  factsOf,
  gapFiles,
  groupBySeverity,
  headline,
  isWhole,
  noticesOf,
  placeOf,
  verdictLabel,
} from './wording.ts';

// GitHub's limits. It keeps 5,000 results and takes 10 MB gzipped, which less than that of plain text cannot exceed.
const MAX_RESULTS = 5000;
const MAX_RESULT_BYTES = 8_000_000;
const MAX_RELATED_LOCATIONS = 100;
const MAX_NOTES_OF_A_KIND = 100;

/** SARIF 2.1.0 as GitHub code scanning takes it. */
export function renderSarif(report: Report, wording: Wording): string {
  const checks = checksOf(report);
  const results = report.alerts ? [] : resultsThatFit(report, checks);
  const leftOut = report.alerts ? 0 : report.findings.length - results.length;
  const facts = factsOf(report).map((fact) => fact.join(': '));
  const own = {
    tool: { driver: { name: 'Muster', semanticVersion: version, rules: checks.map(rule) } },
    // The part before the last slash is the category: an upload closes only the alerts of its own.
    automationDetails: {
      id: `muster/${report.playbook}/${report.mode}/${report.target.prefix}`,
      description: message(facts.join('\n')),
    },
    results,
  };
  const judged = alertRuns(report);
  const runs = (judged.length > 0 ? judged : [own]).map(({ tool, automationDetails, results }) => ({
    tool,
    automationDetails,
    invocations: [
      {
        startTimeUtc: report.createdAt,
        executionSuccessful: isWhole(report) && leftOut === 0 && !report.filteredBy,
        toolExecutionNotifications: notes(report, wording, leftOut),
      },
    ],
    results,
    properties: {
      run: report.run,
      status: report.status,
      mode: report.mode,
      commit: report.target.commit,
      scope: describeScope(report),
    },
  }));
  return printableJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs });
}

/** The playbook's checks, and a rule for each other pair of class and severity that a finding has. */
function checksOf({ checks, findings }: Report): Check[] {
  const own = findings.map((finding) => ruleOf(finding, checks));
  return uniqueBy([...checks, ...own], ({ id }) => id);
}

/** Code scanning takes the severity and the class of an alert from its rule alone. */
function ruleOf({ check: id, severity, cwe: own }: Finding, checks: Check[]): Check {
  const check: Check = checks.find((known) => known.id === id) ?? { id, severity: 'info', description: id };
  const cwe = own ?? check.cwe;
  const parts = [id, cwe !== check.cwe && `cwe-${cwe}`, severity !== check.severity && severity];
  return { ...check, id: parts.filter(Boolean).join('/'), severity, cwe };
}

/** Most severe first, so that what is left out matters least. */
function resultsThatFit(report: Report, checks: Check[]) {
  const kept = [];
  let bytes = 0;
  for (const finding of groupBySeverity(report.findings).flatMap(([, group]) => group)) {
    const [anchor] = finding.evidence;
    if (!anchor) continue;
    const ruleId = ruleOf(finding, report.checks).id;
    const entry = {
      ruleId,
      ruleIndex: checks.findIndex(({ id }) => id === ruleId),
      ...result(finding, anchor, report.target.prefix),
    };
    bytes += Buffer.byteLength(JSON.stringify(entry));
    if (kept.length === MAX_RESULTS || bytes > MAX_RESULT_BYTES) break;
    kept.push(entry);
  }
  return kept;
}

function result(finding: Finding, anchor: Evidence, prefix: string) {
  const { id, check, severity, status, basis, cwe } = finding;
  const { label, reason } = verdictLabel(finding);
  const related = quotesOf(finding)
    .slice(1, 1 + MAX_RELATED_LOCATIONS)
    .map((evidence, index) => ({
      id: index + 1,
      ...location(evidence, prefix),
      message: message([evidence.role ?? 'evidence', ...pageIn(evidence)].join(': ')),
    }));
  const details = detailsOf({ ...finding, owners: undefined, firstSeen: undefined }).map((detail) => detail.join(': '));
  const paragraphs = [finding.title, finding.explanation, ...pageIn(anchor), ...details, `${label}: ${reason}`];
  return {
    level: grades[severity].level,
    message: message(paragraphs.filter(Boolean).join('\n\n')),
    locations: [location(anchor, prefix)],
    ...(related.length > 0 && { relatedLocations: related }),
    ...(finding.fate && { baselineState: finding.fate === 'new' ? 'new' : 'unchanged' }),
    partialFingerprints: { primaryLocationLineHash: finding.lineHash },
    properties: { id, check, severity, status, basis, cwe: cwe && `CWE-${cwe}`, owners: finding.owners },
  };
}

/** SARIF's regions know only lines. */
function pageIn(evidence: Quoted): string[] {
  return evidence.page ? [placeOf(evidence)] : [];
}

function notes(report: Report, wording: Wording, leftOut: number) {
  const files = gapFiles(report).map(({ path, status, reason }) => {
    return `${printable(report.target.prefix + path)} is ${status}: ${reason}`;
  });
  const omission = `Findings left out, for having no location or to stay within upload limits: ${formatNumber(leftOut)}.`;
  const errors = [
    ...(isWhole(report)
      ? []
      : [`${headline(report, wording)}. Uploading this file would close alerts that it merely missed.`]),
    ...(leftOut > 0 ? [`${omission} The JSON report has them all.`] : []),
    ...(report.filteredBy ? [`${report.summary} Uploading this file would close the other alerts.`] : []),
    ...firstOf(report.gaps),
    ...firstOf(files),
  ];
  return [
    ...errors.map((text) => ({ level: 'error', message: message(text) })),
    ...firstOf(noticesOf(report)).map((text) => ({ level: 'note', message: message(text) })),
  ];
}

function firstOf(texts: string[]): string[] {
  const more = texts.length - MAX_NOTES_OF_A_KIND;
  return more > 0 ? [...texts.slice(0, MAX_NOTES_OF_A_KIND), `And ${formatNumber(more)} more like these.`] : texts;
}
