import { diffLines } from 'diff';
import { counted } from '../contracts/collections.ts';
import type { Checked, Exported, Mismatch, Moment, Replay } from '../contracts/replay.ts';
import { formatCompact, formatNumber, printable, printableLines } from '../reports/text.ts';
import { Screen, type TerminalStyle } from './screen.ts';
import { sheet, titled } from './sheet.ts';

/** How many agents, or retries, of one phase a timeline names. */
const NAMED_IN_A_PHASE = 8;

export function renderReplay(replay: Replay, style: TerminalStyle & { all?: boolean }): string {
  const screen = new Screen(style);
  const moments = style.all ? replay.timeline : folded(replay.timeline);
  const { run, executions, events, checked, mismatch } = replay;
  const workflow = `${counted(executions, 'execution')} of ${counted(events, 'event')}`;
  const verdict = [
    ...screen.prose('', `Run ${run} replays: ${workflow}.`, screen.paint.green),
    ...screen.prose('', checked ? describeChecked(checked) : ''),
  ];
  return sheet([
    titled(screen, `Timeline of ${run}, in UTC`, timeline(screen, moments)),
    titled(
      screen,
      'Signatures that hold',
      (replay.signatures ?? []).flatMap(({ action, decision, by, key }) =>
        screen.prose('  ', `${decision} ${action}, by ${by}, with the key ${key}`),
      ),
    ),
    mismatch ? difference(screen, mismatch) : verdict,
  ]);
}

function folded(moments: Moment[]): Moment[] {
  const shown: Moment[] = [];
  const tallies = new Map<string, { count: number; rest?: Moment }>();
  for (const moment of moments) {
    const { kind } = moment;
    if (kind === 'phase') tallies.clear();
    const tally = tallies.get(kind) ?? { count: 0 };
    tallies.set(kind, tally);
    const over = ++tally.count - NAMED_IN_A_PHASE;
    if (over <= 0 || (kind !== 'agent' && kind !== 'retry')) {
      shown.push(moment);
      continue;
    }
    if (!tally.rest) {
      tally.rest = { ...moment };
      shown.push(tally.rest);
    }
    tally.rest.text = `… and ${formatNumber(over)} more in this phase. --all names them.`;
  }
  return shown;
}

function timeline(screen: Screen, moments: Moment[]): string[] {
  const { bold, cyan, dim, magenta, yellow } = screen.paint;
  const paints = {
    execution: dim,
    phase: bold,
    step: dim,
    agent: String,
    retry: yellow,
    signal: cyan,
    status: bold,
    effect: magenta,
  };
  return moments.flatMap(({ at, kind, text }, index) => {
    const day = at.slice(0, 10);
    const newDay = day === moments[index - 1]?.at.slice(0, 10) ? [] : [dim(day)];
    return [...newDay, ...screen.wrap(dim(`${at.slice(11, 23)}  ${kind.padEnd(10)}`), paints[kind](printable(text)))];
  });
}

function describeChecked({ agents, requests, results, quotes, artifacts, report }: Checked): string {
  const counts = [
    counted(requests, 'request'),
    counted(results, 'result'),
    counted(quotes, 'quote'),
    counted(artifacts, 'artifact'),
  ];
  const ending = report ? 'The report is identical.' : 'The run has not ended, so it has no report to compare.';
  return `So ${agents === 1 ? 'does' : 'do'} its ${counted(agents, 'agent')}: ${counts.join(', ')} checked. ${ending}`;
}

function difference(screen: Screen, { where, problem, recorded, replayed }: Mismatch): string[] {
  const { red, green, dim } = screen.paint;
  const head = [screen.heading(printable(`Mismatch in ${where}`), red), ...screen.prose('', problem)];
  if (recorded === undefined || replayed === undefined) return head;
  const lines = diffLines(`${recorded}\n`, `${replayed}\n`).flatMap(({ added, removed, value }) =>
    printableLines(value.slice(0, -1)).map((line) =>
      added ? green(`+${line}`) : removed ? red(`-${line}`) : dim(` ${line}`),
    ),
  );
  return [...head, red('--- recorded'), green('+++ replayed'), ...lines];
}

export function renderExported(exported: Exported, style: TerminalStyle): string {
  const screen = new Screen(style);
  const { file, bytes, executions, agents, citedFiles, shownFiles, withheld } = exported;
  const lines = [
    `Wrote ${file} (${formatCompact(bytes)} bytes): ${counted(executions, 'execution')} and ${counted(agents, 'agent')}.`,
    `It holds source text: ${counted(citedFiles.length, 'cited file')} whole, what agents were shown of ` +
      `${counted(shownFiles.length, 'file')}, their search results and any diffs, and the name of every file. --json lists the files.`,
    'Secrets that Muster recognises are masked. Share it only with those who may read the code.',
    withheld > 0
      ? `Left out, for not being masked: ${counted(withheld, 'artifact')}, such as the contents of changed files.`
      : '',
  ];
  return sheet([lines.flatMap((line) => screen.prose('', line))]);
}
