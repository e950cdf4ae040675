import { type Scan, titleOf } from './scan.ts';

const PASSING = /^ {2}\d+ passing \(\w+\)$/;
const FRAME = /^\s+at \S/;

export function readMochaFailures(scan: Scan): void {
  for (const [at, line] of scan.lines.entries()) {
    if (/^ ?Exception during run: /.test(line)) addLoadFailure(scan, at);
    const stated = /^ {2}(\d+) failing$/.exec(line)?.[1];
    if (stated) readList(scan, at, Number(stated));
  }
  if (!scan.has(PASSING)) return;
  scan.takeRuns(/^ {2}\S/, PASSING);
  scan.takeAll(/^ {2,}\d+\) \S|^ {2}\d+ pending$/);
}

function addLoadFailure(scan: Scan, at: number): void {
  const stack = scan.find(at, (line) => FRAME.test(line));
  const details = scan.takeUntil(at, (line, index) => index > stack && !/^(?: |\}$)/.test(line));
  scan.add('load', details[0]?.trim() ?? '', details.slice(1));
}

function readList(scan: Scan, start: number, stated: number): void {
  scan.take(start);
  let at = start;
  for (let number = 1; number <= stated; number++) {
    at = scan.find(at, (line) => line.startsWith(`  ${number}) `));
    const nameEnd = scan.find(at, (line, index) => line.endsWith(':') && !/^ {7}/.test(scan.line(index + 1)));
    scan.expect(nameEnd < scan.lines.length);
    if (nameEnd === scan.lines.length) return;
    const names = scan.take(at, nameEnd + 1).map((line) => line.trim());
    const isNext = (line: string) => line.startsWith(`  ${number + 1}) `);
    const details = scan.takeUntil(nameEnd, number < stated ? isNext : (_, index) => endsList(scan, index));
    scan.add('test', titleOf(...names).slice(`${number}) `.length, -1), details);
  }
}

/** A message may hold any line, so the last error ends with its stack, or else with the list's three empty lines. */
function endsList(scan: Scan, at: number): boolean {
  const [previous, line] = [scan.line(at - 1), scan.line(at)];
  if (FRAME.test(previous)) return !line.startsWith(' ');
  return [line, scan.line(at + 1), scan.line(at + 2)].every((next) => next === '');
}
