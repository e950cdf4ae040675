import { counted } from '../contracts/collections.ts';
import type { Report } from '../contracts/report.ts';
import type { Wording } from '../kinds/kind.ts';
import { describeEntryPoints, describePasses, entryPointsOf, surveyIntroduction } from '../reports/details.ts';
import { type OutcomeList, outcomeLists } from '../reports/outcomes.ts';
import { formatCompact, formatNumber, formatUsd, printable } from '../reports/text.ts';
import * as words from '../reports/wording.ts';
import { claimBlocks, findingBlocks, seeAll } from './findings.ts';
import { outcomeLines, toneColors } from './outcomes.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { aligned, exclusion, labelled, sheet, titled } from './sheet.ts';

/** How many files, reasons or questions a limited report lists. */
const SHORT_LIST = 8;

interface Page {
  screen: Screen;
  report: Report;
  wording: Wording;
  listLength: number;
}

/** With a `limit`, only that many findings are shown and other long lists are shortened too. */
export function renderTerminal(report: Report, wording: Wording, options: TerminalStyle & { limit?: number }): string {
  const screen = new Screen(options);
  const { limit = Infinity } = options;
  const page = { screen, report, wording, listLength: limit === Infinity ? Infinity : SHORT_LIST };
  return sheet([
    header(page),
    words.noticesOf(report).flatMap((notice) => screen.prose(screen.paint.yellow('! '), notice)),
    screen.prose('', report.summary),
    titled(screen, 'Fix first', priorities(page)),
    ...(report.answer ? claimBlocks(screen, report.answer) : findingBlocks(screen, report, limit)),
    ...outcomeLists(report).map((each) => titled(screen, each.title, outcomes(page, each))),
    report.dropped.length > 0 ? screen.prose('', words.describeDropped(report), screen.paint.dim) : [],
    titled(screen, 'Output', output(page)),
    titled(screen, 'Survey', survey(page)),
    titled(
      screen,
      'Passes',
      describePasses(report).flatMap((pass) => screen.prose('  ', pass)),
    ),
    titled(screen, 'Coverage', coverage(page)),
    titled(screen, 'Open questions', questions(page)),
    titled(screen, 'Actions', actions(page)),
    titled(screen, 'Usage', usage(page)),
    titled(screen, 'Gaps', gaps(page)),
    // The top of a long report has scrolled away by now.
    screen.wrap('', `${headline(page)}. ${wording.outcome(report)}`),
  ]);
}

function headline({ screen: { paint }, report, wording }: Page): string {
  return paint.bold(paint[toneColors[words.toneOf(report)]](printable(words.headline(report, wording))));
}

function header(page: Page): string[] {
  const { screen, report } = page;
  return [...screen.wrap('', headline(page)), ...labelled(screen, words.factsOf(report))];
}

function priorities(page: Page): string[] {
  const { screen, report } = page;
  return list(page, words.prioritiesOf(report), ({ title, id }, index) =>
    screen.wrap(`  ${index + 1}. `, `${printable(title)} ${screen.paint.dim(printable(id))}`),
  );
}

function outcomes(page: Page, { tally, outcomes: all }: OutcomeList): string[] {
  const { screen, report } = page;
  // Each fix, or each repository, is what the run was for.
  const shown = list(report.fixes || report.runs ? { ...page, listLength: page.listLength * 5 } : page, all, (each) =>
    outcomeLines(screen, each),
  );
  return [...screen.prose('  ', tally), ...shown];
}

function output({ screen, report, listLength }: Page): string[] {
  if (report.output === undefined || report.output === report.summary) return [];
  const lines = JSON.stringify(report.output, null, 2).split('\n');
  return list({ screen, report, listLength: listLength * 5 }, lines, (line) => [`  ${printable(line)}`]);
}

const LONG_REASON = 80;

function coverage(page: Page): string[] {
  const { screen, report } = page;
  const { dim, yellow } = screen.paint;
  const excluded = words.byReason(report.coverage.files.filter((file) => file.status === 'excluded'));
  const gaps = words.gapFiles(report).map((file, index, all) => {
    const isRepeated = file.reason.length > LONG_REASON && file.reason === all[index - 1]?.reason;
    return isRepeated ? { ...file, reason: 'the same' } : file;
  });
  return [
    ...screen.prose('  ', words.describeCoverage(report)),
    ...list(page, gaps, ({ path, status, reason }) =>
      screen.wrap(`  ${yellow(status.padEnd(9))}`, `${printable(path)}${dim(`: ${printable(reason)}`)}`),
    ),
    ...list(page, excluded, ([reason, files]) => exclusion(screen, reason, files.length)),
    ...describeEntryPoints(report).flatMap((line) => screen.prose('  ', line)),
    ...list(
      page,
      entryPointsOf(report).filter(({ status }) => words.isGap(status)),
      ({ name, path, line, status }) =>
        screen.wrap(`  ${yellow(status.padEnd(9))}`, `${printable(name)}${dim(`: ${printable(path)}:${line}`)}`),
    ),
  ];
}

function survey(page: Page): string[] {
  const { screen, report } = page;
  if (!report.survey) return [];
  const facts = list(page, report.survey.facts, ({ fact, evidence }) =>
    screen.prose('  - ', `${fact} (${evidence.map(words.placeOf).join(', ')})`),
  );
  return [...screen.prose('  ', surveyIntroduction(report.survey)), ...facts];
}

function questions(page: Page): string[] {
  const { screen, report } = page;
  return list(page, report.openQuestions, ({ question, paths }) => [
    ...screen.prose('  ? ', question),
    ...screen.prose('    ', paths.map(printable).join(', '), screen.paint.dim),
  ]);
}

function actions({ screen, report }: Page): string[] {
  const { bold, dim } = screen.paint;
  return report.actions.flatMap((action) => [
    ...screen.wrap('  ', `${printable(action.id)} ${bold(words.actionStatusOf(action))}: ${printable(action.title)}`),
    ...words.actionHistory(action).flatMap((line) => screen.prose('    ', line, dim)),
    ...(action.status === 'requested'
      ? screen.wrap('    ', printable(`Read it with: muster show ${report.run} ${action.id}`))
      : []),
  ]);
}

function usage({ screen, report }: Page): string[] {
  if (report.mode === 'rules') return []; // Its notice has said that no model was used.
  const rows = report.usage.breakdown.map(({ phase, role, model, calls, inputTokens, outputTokens, costUsd }) => [
    ...[phase, role, model],
    counted(calls, 'call'),
    `${formatCompact(inputTokens + outputTokens)} tokens`,
    costUsd === null ? '' : formatUsd(costUsd),
  ]);
  return [
    ...screen.prose('  ', words.describeUsage(report)),
    ...aligned(screen, rows, { figuresFrom: 3 })
      .flat()
      .flatMap((row) => screen.wrap('    ', screen.paint.dim(row))),
  ];
}

function gaps({ screen, report }: Page): string[] {
  return report.gaps.flatMap((gap) => screen.prose(`  ${screen.paint.yellow('!')} `, gap));
}

function list<T>(
  { screen, report, listLength }: Omit<Page, 'wording'>,
  items: T[],
  show: (item: T, index: number) => string[],
) {
  const lines = items.slice(0, listLength).flatMap(show);
  if (items.length <= listLength) return lines;
  const more = `… ${formatNumber(items.length - listLength)} more. ${seeAll(report)}`;
  return [...lines, ...screen.wrap('  ', screen.paint.dim(more))];
}
