import { counted } from '../contracts/collections.ts';
import type { DroppedFinding, Finding, Quoted } from '../contracts/findings.ts';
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
import { excerptLines } from './excerpt.ts';
import { cell, code, codeBlock, inline, paragraphs } from './markdown-text.ts';
import { capitalize, formatNumber } from './text.ts';
import * as words from './wording.ts';

/** The whole report, fit for a pull request or an issue. */
export function renderMarkdown(report: Report, wording: Wording): string {
  const outcome = wording.outcome(report);
  const blocks = [
    `# ${inline(words.headline(report, wording))}`,
    ...(outcome ? [`**${outcome}**`] : []),
    ...bullets(words.factsOf(report), ([label, value]) => `${label}: ${code(value)}`),
    ...words.noticesOf(report).map((notice) => `> ${inline(notice)}`),
    ...section('Gaps', bullets(report.gaps, inline)),
    ...section('Summary', paragraphs(report.summary)),
    ...section(
      'Claims',
      report.answer?.claims.flatMap((claim) => [
        `**${claimLabel(claim)}:** ${inline(claim.text)}`,
        ...claim.evidence.flatMap(excerpt),
      ]) ?? [],
    ),
    ...section(
      'Output',
      report.output === undefined ? [] : [codeBlock(JSON.stringify(report.output, null, 2).split('\n'))],
    ),
    ...section('Fix first', bullets(words.prioritiesOf(report), mention)),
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

function excerpt(evidence: Quoted): string[] {
  return [
    code(words.placeOf(evidence)) + (evidence.role ? ` (${evidence.role})` : ''),
    codeBlock(excerptLines(evidence).map(({ number, text }) => `${number} | ${text}`.trimEnd())),
  ];
}

function mention({ id, title, severity, evidence: [anchor] }: Finding): string {
  return `${inline(title)} (${severity}, ${anchor ? `${code(words.placeOf(anchor))}, ` : ''}${code(id)})`;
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
  const groups = words.filesByStatus(report).flatMap(([status, files]) => [
    `### ${capitalize(status)} (${formatNumber(files.length)})`,
    ...bullets(words.byReason(files), ([reason, group]) => {
      return [inline(capitalize(reason || status)), ...group.map((file) => code(file.path))].join('\n  - ');
    }),
  ]);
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

/** `title` is Muster's own text. */
function folded(title: string, blocks: string[]): string[] {
  return [`<details><summary>${title}</summary>`, ...blocks, '</details>'];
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

function section(title: string, blocks: string[]): string[] {
  return blocks.length > 0 ? [`## ${title}`, ...blocks] : [];
}

function bullets<T>(items: readonly T[], show: (item: T) => string): string[] {
  return items.length > 0 ? [items.map((item) => `- ${show(item)}`).join('\n')] : [];
}
