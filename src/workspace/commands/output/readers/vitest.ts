import { countIn, type FoundFailure, type Scan } from './scan.ts';

const HEAD = /^ FAIL {2}(?:\|[^|]+\| )?(.+?)( > .+| \[ .+ \])$/;
const UNHANDLED = /^⎯+ (?:Unhandled (?:Rejection|Error)|Uncaught Exception) ⎯+$/;

export function readVitestFailures(scan: Scan): void {
  if (!scan.has(HEAD) && !scan.has(/^ Test Files {2}/)) return;
  const stated = countIn(scan.takeRuns(/^ RUN +v\d|^ [✓❯] /, /^ +Tests {2}\S/), /(\d+) failed/g);
  let unhandled = countIn(scan.takeAll(/^ +Errors {2}\d+ errors?$/), /(\d+) error/g);
  const takeError = (at: number) => scan.takeUntil(at, (line) => /^⎯|^ FAIL {2}|^ Test Files {2}/.test(line)).slice(1);
  const tests: Omit<FoundFailure, 'kind'>[] = [];
  let isSuite = false;
  for (const [at, line] of scan.lines.entries()) {
    if (/^⎯+ Failed (?:Suites|Tests) /.test(line)) isSuite = line.includes('Suites');
    if (/^ +× /.test(line)) scan.takeUntil(at, (next) => !/^ +→ /.test(next));
    if (UNHANDLED.test(line)) {
      const details = takeError(at);
      scan.add('diagnostic', `Unhandled: ${details[0]}`, details);
      unhandled--;
    }
    if (!HEAD.test(line)) continue;
    // Tests with the same error are listed together above it.
    const last = scan.find(at, (next) => !HEAD.test(next)) - 1;
    const heads = scan.lines.slice(at, last + 1);
    const details = takeError(last);
    scan.take(at, last);
    for (const head of heads) {
      const [, file = '', rest = ''] = HEAD.exec(head) ?? [];
      if (rest.startsWith(' [')) scan.add('load', file, details);
      else if (isSuite) scan.add('load', file + rest, details);
      else tests.push({ title: file + rest, details });
    }
  }
  scan.addTests(tests, stated);
  scan.expect(unhandled <= 0);
}
