import { uniqueBy } from '../contracts/collections.ts';
import type { Evidence, Finding, Severity } from '../contracts/findings.ts';
import { version } from '../contracts/package.ts';
import type { Report } from '../contracts/report.ts';
import type { Span } from '../contracts/snapshot.ts';
import type { Wording } from '../kinds/kind.ts';
import { detailsOf, quotesOf } from './details.ts';
import { formatNumber, printable, printableJson, printableLines } from './text.ts';
import { bySeverity, describeScope, factsOf, gapFiles, headline, isWhole, noticesOf, verdictLabel } from './wording.ts';

// GitHub's limits. It keeps 5,000 results and takes 10 MB gzipped, which less than that of plain text cannot exceed.
const MAX_RESULTS = 5000;
const MAX_RESULT_BYTES = 8_000_000;
const MAX_DESCRIPTION_CHARS = 1024;
const MAX_MESSAGE_CHARS = 4000;
const MAX_RELATED_LOCATIONS = 100;
const MAX_NOTES_OF_A_KIND = 100;

const grades: Record<Severity, { level: string; score: string }> = {
  critical: { level: 'error', score: '9.5' },
  high: { level: 'error', score: '8.0' },
  medium: { level: 'warning', score: '5.5' },
  low: { level: 'note', score: '2.0' },
  info: { level: 'note', score: '0.0' },
};

type Check = Report['checks'][number];

/** SARIF 2.1.0 as GitHub code scanning takes it. */
export function renderSarif(report: Report, wording: Wording): string {
  const checks = checksOf(report);
  const results = resultsThatFit(report, checks);
  const leftOut = report.findings.length - results.length;
  const run = {
    tool: { driver: { name: 'Muster', semanticVersion: version, rules: checks.map(rule) } },
    // The part before the last slash is the category: an upload closes only the alerts of its own.
    automationDetails: {
      id: `muster/${report.playbook}/${report.mode}/${report.target.prefix}`,
      description: message(
        factsOf(report)
          .map((fact) => fact.join(': '))
          .join('\n'),
      ),
    },
    invocations: [
      {
        startTimeUtc: report.createdAt,
        executionSuccessful: isWhole(report) && leftOut === 0,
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
  };
  return printableJson({ $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] });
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

function rule({ id, severity, description, cwe }: Check) {
  const text = description.replace(/\s+/g, ' ').trim() || id;
  const [firstSentence = text] = text.split(/(?<=[.!?]) (?=[A-Z])/);
  return {
    id,
    shortDescription: { text: clip(printable(firstSentence), MAX_DESCRIPTION_CHARS) },
    fullDescription: { text: clip(printable(text), MAX_DESCRIPTION_CHARS) },
    help: { text: clip(printable(text), MAX_MESSAGE_CHARS) },
    defaultConfiguration: { level: grades[severity].level },
    properties: {
      tags: cwe ? ['security', `external/cwe/cwe-${`${cwe}`.padStart(3, '0')}`] : [],
      'security-severity': grades[severity].score,
    },
  };
}

/** Most severe first, so that what is left out matters least. */
function resultsThatFit(report: Report, checks: Check[]) {
  const kept = [];
  let bytes = 0;
  for (const finding of bySeverity(report.findings).flatMap(([, group]) => group)) {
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
      message: message(evidence.role ?? 'evidence'),
    }));
  return {
    level: grades[finding.severity].level,
    message: message(
      [
        finding.title,
        finding.explanation,
        ...detailsOf(finding).map((detail) => detail.join(': ')),
        `${label}: ${reason}`,
      ]
        .filter(Boolean)
        .join('\n\n'),
    ),
    locations: [location(anchor, prefix)],
    ...(related.length > 0 && { relatedLocations: related }),
    ...(finding.fate && { baselineState: finding.fate === 'new' ? 'new' : 'unchanged' }),
    partialFingerprints: { primaryLocationLineHash: finding.lineHash },
    properties: { id, check, severity, status, basis, cwe: cwe && `CWE-${cwe}` },
  };
}

function location({ path, startLine, endLine }: Span, prefix: string) {
  const uri = (prefix + path).toWellFormed().split('/').map(encodeURIComponent).join('/');
  return { physicalLocation: { artifactLocation: { uri }, region: { startLine, endLine } } };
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

/** In a SARIF message, square brackets make links and braces make placeholders. */
function message(text: string): { text: string } {
  const plain = clip(printableLines(text).join('\n'), MAX_MESSAGE_CHARS);
  return { text: plain.replace(/[\\[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') };
}

function clip(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).toWellFormed()}…`;
}
