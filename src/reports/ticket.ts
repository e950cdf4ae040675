import type { DroppedFinding, Finding } from '../contracts/findings.ts';
import type { Report } from '../contracts/report.ts';
import { detailsOf, quotesOf } from './details.ts';
import { bullets, excerpt, linkTo, section } from './markdown-parts.ts';
import { code, inline, paragraphs } from './markdown-text.ts';
import { capitalize } from './text.ts';
import * as words from './wording.ts';

/** These have a place of their own in a ticket. */
const PLACED = ['Fix', 'Owners', 'First seen'];

/** One finding as Markdown, for someone who has not seen the report. */
export function renderTicket(report: Report, finding: Finding | DroppedFinding): string {
  const { id, title, severity, explanation, fix, owners = [], firstSeen } = finding;
  const sites = finding.sites ?? finding.evidence.slice(0, 1);
  const { label, reason } = words.verdictLabel(finding);
  const facts = [
    ['Severity', `${capitalize(severity)}, ${inline(words.checkLabel(report, finding))}`],
    ['Where', sites.map(linkTo).join(', ')],
    ['Owners', owners.map(code).join(', ')],
    ['First seen', firstSeen && inline(firstSeen)],
  ].filter(([, value]) => value);
  const commit = report.target.commit ? ` at ${code(report.target.commit.slice(0, 10))}` : '';
  const isOpen = !('by' in finding) && finding.status === 'confirmed';
  const blocks = [
    `# ${inline(title)}`,
    ...('by' in finding ? [`> ${inline(words.whyDropped(finding))}`] : []),
    ...bullets(facts, ([name, value]) => `**${name}:** ${value}`),
    ...section('What goes wrong', [
      ...paragraphs(explanation),
      ...detailsOf(finding).flatMap(([name, text]) => (PLACED.includes(name) ? [] : `**${name}:** ${inline(text)}`)),
    ]),
    ...section('The code', [
      ...quotesOf(finding).flatMap(excerpt),
      ...finding.absences.map((absence) => inline(words.describeAbsence(absence))),
    ]),
    ...section('How to fix it', paragraphs(fix ?? '')),
    ...section('How sure this is', [
      `**${label}:** ${inline(reason)}`,
      ...(finding.verdict?.evidence.flatMap(excerpt) ?? []),
    ]),
    '---',
    `${code(id)}, from Muster's run ${code(report.run)}${commit}.` +
      (isOpen
        ? ` To have it fixed: ${code(`muster migrate --from ${report.run} --finding ${id} --test COMMAND`)}`
        : ''),
  ];
  return `${blocks.join('\n\n')}\n`;
}
