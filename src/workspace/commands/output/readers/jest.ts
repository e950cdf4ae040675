import { countIn, type FoundFailure, type Scan, titleOf } from './scan.ts';

const FILE = /^ ?(PASS|FAIL) {1,2}(\S.*\.\w+)(?: \([\d.]+ ?m?s[^)]*\))?$/;
const SUITES = /^Test Suites: /;

export function readJestFailures(scan: Scan): void {
  if (!scan.has(/^ {2}● \S|^Test Suites: /)) return;
  const stated = countIn(scan.takeRuns(FILE, /^Tests: .*\d+ total$/), /(\d+) failed/g);
  const tests: Omit<FoundFailure, 'kind'>[] = [];
  const explained = new Set<number>();
  let [file, fileAt]: [string | undefined, number] = [undefined, -1];
  for (const [at, line] of scan.lines.entries()) {
    if (line === 'Summary of all failing tests') scan.takeUntil(at, (next) => SUITES.test(next));
    const [, verdict, path] = FILE.exec(line) ?? [];
    if (verdict) [file, fileAt] = verdict === 'FAIL' ? [path, at] : [undefined, -1];
    if (verdict) scan.take(at);
    const name = /^ {2}● (\S.*)/.exec(line)?.[1];
    if (name === undefined || name === 'Console' || file === undefined) continue;
    const details = scan.takeIndented(at, 3).slice(1);
    explained.add(fileAt);
    if (name === 'Test suite failed to run') scan.add('load', file, details);
    else tests.push({ title: titleOf(file, ...name.split(' › ')), details });
  }
  scan.addTests(tests, stated);
  scan.expect(countIn(scan.takeAll(SUITES), /(\d+) failed/g) === explained.size);
}
