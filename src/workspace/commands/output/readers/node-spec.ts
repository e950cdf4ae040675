// The spec reporter of node:test. It prints a tree, and then each failure again with its place.
import { isFileName } from '../no-tests.ts';
import { addNodeFailures, type Outcome, takeReason } from './node-outcomes.ts';
import { countIn, indentOf, type Scan } from './scan.ts';

const ENTRY = /^( *)([✔✖▶﹣⚠]) (?!failing tests:$|\d+ problems? \()(.*)$/;
const ENDING = /(?: \([\d.]+ms\))?( # (?:TODO|SKIP)\b.*)?$| \([\d.]+ms\)( # .*)$/;
const REPEATS = '✖ failing tests:';

export function readSpecFailures(scan: Scan): void {
  if (!scan.has(/^ℹ tests \d+$|^ *✖ .* \([\d.]+ms\)$/)) return;
  const stated = countIn(scan.lines, /^ℹ (?:fail|cancelled) (\d+)$/gm);
  scan.expect(stated <= scan.lines.filter((line) => /^ *✖ /.test(line)).length);
  for (let start = 0; start < scan.lines.length; ) {
    const end = scan.find(start, (line) => /^ℹ tests \d+$/.test(line));
    const first = scan.find(start, (line) => ENTRY.test(line));
    if (first === scan.lines.length) return;
    scan.expect(end < scan.lines.length);
    if (end < scan.lines.length) scan.isInRun.fill(true, first, end);
    const { outcomes, failed } = readTree(scan, start, end);
    start = readRepeats(scan, end, failed);
    addNodeFailures(scan, outcomes);
  }
}

function readTree(scan: Scan, start: number, end: number): { outcomes: Outcome[]; failed: Outcome[] } {
  const outcomes: Outcome[] = [];
  const failed: Outcome[] = [];
  const open: { indent: number; outcome: Outcome }[] = [];
  let previous = start;
  for (let at = start; at < end; at++) {
    const entry = entryOf(scan.line(at));
    if (!entry) continue;
    const { indent, mark, name, hasFailed } = entry;
    while ((open.at(-1)?.indent ?? -1) > indent) open.pop();
    const sibling = open.at(-1)?.indent === indent ? open.pop()?.outcome : undefined;
    const closed = sibling?.name === name ? sibling : undefined;
    const isFile = indent === 0 && mark !== '▶' && !closed && isFileName(name);
    const outcome = closed ?? { name, isFile, hasFailed, isEcho: true, details: [], children: [] };
    if (!closed) (open.at(-1)?.outcome.children ?? outcomes).push(outcome);
    if (!closed && mark === '▶') open.push({ indent, outcome });
    const reason = isFile && hasFailed ? takeReason(scan, previous, at, name) : [];
    const own = mark === '✖' ? scan.takeUntil(at, (line) => endsError(line, indent)) : scan.take(at);
    const details = [...reason, ...own.slice(1)].filter(Boolean);
    Object.assign(outcome, { hasFailed, details, isEcho: details.length === 0 });
    if (hasFailed) failed.push(outcome);
    previous = at + 1;
  }
  return { outcomes, failed };
}

function endsError(line: string, indent: number): boolean {
  return line !== '' && indentOf(line) < indent + 2;
}

/** The repeats come in the order of the tree, without the parents that only echo a child. Returns where they end. */
function readRepeats(scan: Scan, totals: number, failed: Outcome[]): number {
  let at = scan.find(totals + 1, (line) => line !== '' && !line.startsWith('ℹ '));
  scan.take(totals);
  if (scan.line(at) !== REPEATS) return at;
  scan.take(at);
  let next = 0;
  let file: string | undefined;
  for (; at < scan.lines.length; at++) {
    const line = scan.line(at);
    if (line === '') continue;
    const place = /^test at (.+):\d+:\d+$/.exec(line);
    const entry = entryOf(line);
    if (!place && !(entry && /^[✖⚠] /.test(line))) break;
    const details = scan.takeIndented(at, 1).slice(1);
    if (entry?.hasFailed) {
      while (next < failed.length && failed[next]?.name !== entry.name) next++;
      const outcome = failed[next++];
      scan.expect(outcome !== undefined);
      if (outcome) Object.assign(outcome, { file, isEcho: false }, outcome.isEcho && { details });
    }
    file = place?.[1];
  }
  return at;
}

function entryOf(line: string): { indent: number; mark: string; name: string; hasFailed: boolean } | undefined {
  const [, spaces = '', mark, rest = ''] = ENTRY.exec(line) ?? [];
  if (!mark) return undefined;
  const ending = ENDING.exec(rest);
  const isExcused = (ending?.[1] ?? ending?.[2]) !== undefined;
  return { indent: spaces.length, mark, name: rest.slice(0, ending?.index), hasFailed: mark === '✖' && !isExcused };
}
