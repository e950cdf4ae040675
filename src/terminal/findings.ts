import { counted } from '../contracts/collections.ts';
import type { Finding, Quoted, Severity } from '../contracts/findings.ts';
import type { Answer } from '../contracts/question.ts';
import type { Report } from '../contracts/report.ts';
import { claimLabel, describeResearch } from '../reports/answer.ts';
import { detailsOf, isFolded, quotesOf } from '../reports/details.ts';
import { excerptLines } from '../reports/excerpt.ts';
import { capitalize, formatNumber, printable } from '../reports/text.ts';
import {
  checkLabel,
  describeAbsence,
  findingNoun,
  groupBySeverity,
  placeOf,
  verdictLabel,
} from '../reports/wording.ts';
import type { Screen } from './screen.ts';

const MAX_EXCERPT_ROWS = 10;
const INDENT = '  ';

const severityColors = {
  critical: 'magenta',
  high: 'red',
  medium: 'yellow',
  low: 'cyan',
  info: 'blue',
} as const satisfies Record<Severity, string>;

/** The first `limit` findings under a heading for each severity, as blocks of lines. With a limit, a minor one takes a line. */
export function findingBlocks(screen: Screen, report: Report, limit: number): string[][] {
  const blocks: string[][] = [];
  let room = limit;
  for (const [severity, findings] of groupBySeverity(report.findings)) {
    if (room <= 0) break;
    const title = `${capitalize(severity)} (${formatNumber(findings.length)})`;
    blocks.push([screen.heading(title, screen.paint[severityColors[severity]])]);
    const shown = findings.slice(0, room);
    if (isFolded(severity) && limit < Infinity) blocks.push(shown.flatMap((finding) => foldedLines(screen, finding)));
    else for (const finding of shown) blocks.push(findingBlock(screen, report, finding));
    room -= findings.length;
  }
  if (report.findings.length <= limit) return blocks;
  const more = counted(report.findings.length - limit, `more ${findingNoun(report)}`);
  return [...blocks, screen.prose('', `${more}. ${seeAll(report)}`, screen.paint.bold)];
}

/** A question's notes are shown only where a claim rests on them. */
export function claimBlocks(screen: Screen, answer: Answer): string[][] {
  const { bold, dim } = screen.paint;
  const claims = answer.claims.map((claim) => [
    ...screen.prose(`${bold(claimLabel(claim))}: `, claim.text),
    ...claim.evidence.flatMap((evidence) => excerpt(screen, evidence)),
  ]);
  return [...claims, screen.prose('', describeResearch(answer), dim)];
}

export function seeAll({ run }: Report): string {
  return `See all with: muster report ${printable(run)}`;
}

function findingBlock(screen: Screen, report: Report, finding: Finding): string[] {
  const { bold, dim } = screen.paint;
  const bullet = `${screen.paint[severityColors[finding.severity]]('●')} `;
  const tags = [finding.id, checkLabel(report, finding), ...(finding.status === 'candidate' ? ['candidate'] : [])];
  return [
    ...screen.wrap(bullet, bold(printable(finding.title))),
    ...screen.wrap(INDENT, dim(printable(tags.join(' · ')))),
    ...quotesOf(finding).flatMap((evidence) => excerpt(screen, evidence)),
    ...(finding.explanation === finding.title ? [] : screen.prose(INDENT, finding.explanation)),
    ...finding.absences.flatMap((absence) => screen.prose(INDENT, describeAbsence(absence), dim)),
    ...detailsOf(finding).flatMap(([name, text]) => screen.prose(INDENT, `${name}: ${text}`)),
    ...verdictLines(screen, finding),
  ];
}

function foldedLines(screen: Screen, { id, severity, title, evidence, rerated }: Finding): string[] {
  const was = rerated ? [`was ${rerated.from}`] : [];
  const tags = screen.paint.dim(printable([id, ...evidence.slice(0, 1).map(placeOf), ...was].join(' · ')));
  return screen.wrap(`${screen.paint[severityColors[severity]]('●')} `, `${printable(title)} ${tags}`);
}

function excerpt(screen: Screen, evidence: Quoted): string[] {
  const { cyan, dim } = screen.paint;
  const role = evidence.role && evidence.role !== 'anchor' ? dim(` (${evidence.role})`) : '';
  const rows = excerptLines(evidence).flatMap(({ number, text }) => {
    const gutter = (label: string) => `${INDENT}  ${label.padStart(number.length)} │ `;
    const folded = screen.fold(text, screen.width - gutter('').length);
    return folded.map((row, index) => (dim(gutter(index === 0 ? number : '')) + row).trimEnd());
  });
  const hidden = rows.length - MAX_EXCERPT_ROWS;
  const cut = hidden > 1 ? screen.wrap(`${INDENT}  `, dim(`… ${counted(hidden, 'more line')}`)) : [];
  return [
    ...screen.wrap(INDENT, cyan(printable(placeOf(evidence))) + role),
    ...(hidden > 1 ? rows.slice(0, MAX_EXCERPT_ROWS) : rows),
    ...cut,
  ];
}

/** A candidate is tagged as one instead, or a rules-only report would repeat one sentence throughout. */
function verdictLines(screen: Screen, finding: Finding): string[] {
  if (finding.status === 'candidate' && !finding.verdict) return [];
  const { label, reason } = verdictLabel(finding);
  const mark = finding.status === 'confirmed' ? screen.paint.green('✓') : screen.paint.yellow('?');
  return screen.prose(`${INDENT}${mark} `, `${label}: ${reason}`);
}
