import { counted } from '../contracts/collections.ts';
import type { DroppedFinding, Finding } from '../contracts/findings.ts';
import type { ActionReport, Report } from '../contracts/report.ts';
import type { Wording } from '../kinds/kind.ts';
import { claimLabel } from './answer.ts';
import {
  describeEntryPoints,
  describePasses,
  detailsOf,
  entryPointsOf,
  isFolded,
  quotesOf,
  surveyIntroduction,
} from './details.ts';
import { bullets, excerpt, folded, linkTo, section } from './markdown-parts.ts';
import { cell, code, codeBlock, inline, paragraphs } from './markdown-text.ts';
import { FEW_OUTCOMES, outcomeLists } from './outcomes.ts';
import { capitalize, formatNumber, printableLines } from './text.ts';
import { renderTicket } from './ticket.ts';
import * as words from './wording.ts';

/** The whole report, fit for a pull request or an issue. One that is filtered to one finding is a ticket. */
export function renderMarkdown(report: Report, wording: Wording): string {
  const [only] = report.filteredBy?.some((flag) => flag.startsWith('--finding'))
    ? [...report.findings, ...report.dropped]
    : [];
  if (only) return renderTicket(report, only);
  const outcome = wording.outcome(report);
  const blocks = [
    `# ${inline(words.headline(report, wording))}`,
    ...(outcome ? [`**${report.filteredBy ? inline(outcome) : outcome}**`] : []),
    ...section('Gaps', bullets(report.gaps, inline)),
    ...section('Summary', paragraphs(report.summary)),
    ...section('Claims', claims(report)),
    ...section('Output', output(report)),
    ...section('Fix first', bullets(words.prioritiesOf(report), mention)),
    ...outcomes(report),
    ...section('The run', [
      ...bullets(words.factsOf(report), ([label, value]) => `${label}: ${code(value)}`),
      ...words.noticesOf(report).map((notice) => `> ${inline(notice)}`),
    ]),
    ...words.findingGroups(report).flatMap(([severity, findings]) => {
      const body = findings.flatMap((finding) => findingBlocks(report, finding));
      return section(
        `${capitalize(severity)} (${formatNumber(findings.length)})`,
        isFolded(severity) ? folded(counted(findings.length, words.findingNoun(report)), body) : body,
      );
    }),
    ...section('Dropped', dropped(report)),
    ...section('Open questions', questions(report)),
    ...section('Follow-ups', followUps(report)),
    ...section('Actions', bullets(report.actions, action)),
    ...section('Survey', survey(report)),
    ...section('Passes', bullets(describePasses(report), inline)),
    ...section('Coverage', coverage(report)),
    ...section('Checks', checks(report)),
    ...section('Artifacts', artifacts(report)),
    ...section('Usage', usage(report)),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function claims({ answer }: Report): string[] {
  return (answer?.claims ?? []).flatMap((claim) => [
    `**${claimLabel(claim)}:** ${inline(claim.text)}`,
    ...claim.evidence.flatMap(excerpt),
  ]);
}

function output(report: Report): string[] {
  return report.output === undefined ? [] : [codeBlock(printableLines(JSON.stringify(report.output, null, 2)))];
}

function findingBlocks(report: Report, finding: Finding): string[] {
  const { label, reason } = words.verdictLabel(finding);
  const sources = finding.sources.length > 0 ? ` · reported by ${finding.sources.map(code).join(', ')}` : '';
  return [
    `### ${inline(finding.title)}`,
    `${code(finding.id)} · ${inline(words.checkLabel(report, finding))} · ${finding.status}${sources}`,
    ...paragraphs(finding.explanation),
    ...quotesOf(finding).flatMap(excerpt),
    ...finding.absences.map((absence) => inline(words.describeAbsence(absence))),
    ...detailsOf(finding).map(([name, text]) => `**${name}:** ${inline(text)}`),
    `**${label}:** ${inline(reason)}`,
    ...(finding.verdict?.evidence.flatMap(excerpt) ?? []),
  ];
}

function mention({ id, title, severity, evidence: [anchor] }: Finding): string {
  return `${inline(title)} (${severity}, ${anchor ? `${linkTo(anchor)}, ` : ''}${code(id)})`;
}

function outcomes(report: Report): string[] {
  return outcomeLists(report).flatMap(({ title, tally, outcomes: all }) => {
    const lines = all.flatMap(({ word, subject, reason, quotes }) => [
      `**${capitalize(word)}:** ${inline(subject)}. ${inline(reason)}`,
      ...quotes.flatMap(excerpt),
    ]);
    return section(title, [
      inline(tally),
      ...(all.length > FEW_OUTCOMES ? folded('Each, with its reason', lines) : lines),
    ]);
  });
}

function dropped(report: Report): string[] {
  if (report.dropped.length === 0) return [];
  const entry = (finding: DroppedFinding) => `${mention(finding)}. ${inline(words.whyDropped(finding))}`;
  return [words.describeDropped(report), ...bullets(report.dropped, entry)];
}

function questions({ openQuestions }: Report): string[] {
  return bullets(openQuestions, ({ id, question, paths }) => {
    return `${inline(question)} (${[...paths, id].map(code).join(', ')})`;
  });
}

function followUps(report: Report): string[] {
  return bullets(report.followUps, ({ question, answer, by }) => {
    return `${inline(question)}\n  - ${inline(answer)} (${code(by)})`;
  });
}

function action(entry: ActionReport): string {
  const details = [`${code(entry.kind)}, digest ${code(entry.digest)}`, ...words.actionHistory(entry).map(inline)];
  return [`**${words.actionStatusOf(entry)}** ${inline(entry.title)} (${code(entry.id)})`, ...details].join('\n  - ');
}

function coverage(report: Report): string[] {
  const groups = words.filesByStatus(report).flatMap(([status, files]) => {
    const title = `${capitalize(status)} (${formatNumber(files.length)})`;
    const list = bullets(words.byReason(files), ([reason, group]) => {
      return [inline(capitalize(reason || status)), ...group.map((file) => code(file.path))].join('\n  - ');
    });
    return words.isGap(status) ? [`### ${title}`, ...list] : folded(title, list);
  });
  const entryPoints = bullets(
    entryPointsOf(report),
    ({ name, path, line, status }) => `${code(name)}, ${code(`${path}:${line}`)}: ${status}`,
  );
  return [
    words.describeCoverage(report),
    ...describeEntryPoints(report).flatMap((title) => folded(title, entryPoints)),
    ...groups,
  ];
}

function survey({ survey: made }: Report): string[] {
  if (!made) return [];
  const facts = bullets(
    made.facts,
    ({ fact, evidence }) => `${inline(fact)} (${evidence.map(words.placeOf).map(code).join(', ')})`,
  );
  return [...paragraphs(surveyIntroduction(made)), ...facts];
}

function checks(report: Report): string[] {
  return bullets(report.checks, ({ id, severity, description, cwe }) => {
    return `${code(id)} (${severity}${cwe ? `, CWE-${cwe}` : ''}): ${inline(description)}`;
  });
}

function artifacts(report: Report): string[] {
  return bullets(report.artifacts, ({ name, ref }) => `${inline(name)}: ${code(ref)}`);
}

function usage(report: Report): string[] {
  const total = inline(words.describeUsage(report));
  const [head, ...rows] = words.usageTable(report).map((row) => row.map(cell));
  if (!head || rows.length === 0) return [total];
  const alignment = head.map((_, column) => (column < 3 ? '---' : '---:'));
  return [total, [head, alignment, ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')];
}
