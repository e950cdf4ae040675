import type { TestCase } from '../../../../contracts/changes.ts';
import { countIn, type Scan, titleOf } from './scan.ts';

const LISTED = /^([\w.]+) \(([\w.]+)\)$/;
const HEAD = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)(.*)$/;
const RAN = /^Ran \d+ tests? in /;
const FIXTURE = /^(?:setUp|tearDown)(?:Class|Module)$/;
const NOT_LOADED = 'unittest.loader.';

/** The tests that `python -m unittest -v` lists. What a test prints can bury its verdict, so the report tells who failed. */
export function unittestTests(lines: string[]): TestCase[] {
  if (!lines.some((line) => RAN.test(line))) return [];
  const tests: TestCase[] = [];
  const byId = new Map<string, TestCase>();
  let current: TestCase | undefined;
  for (const line of lines) {
    const [, failedMethod, failedPlace] = HEAD.exec(line) ?? [];
    const failed = byId.get(`${failedMethod} ${failedPlace}`);
    if (failed) failed.status = 'failed';
    for (const piece of line.split(/ \.\.\.(?: |$)/)) {
      const [, method, place = ''] = LISTED.exec(piece) ?? [];
      if (method) {
        const isTest = place.includes('.') && !FIXTURE.test(method) && !place.startsWith(NOT_LOADED);
        current = isTest ? { ...testOf(method, place), status: 'passed' } : undefined;
        if (current) tests.push(current);
        if (current) byId.set(`${method} ${place}`, current);
      } else if (/^(?:ok|FAIL|ERROR)$|^ +\w+ \([\w.]+\) /.test(piece)) current = undefined;
      else if (current && /^(?:skipped ['"]|expected failure$)/.test(piece)) current.status = 'skipped';
    }
  }
  return tests;
}

/** Before Python 3.11, the place ends with the class. */
function testOf(method: string, place: string): { name: string; file: string } {
  const parts = place.split('.');
  if (parts.at(-1) === method) parts.pop();
  const suite = method.endsWith('Module') && FIXTURE.test(method) ? undefined : parts.pop();
  return { name: titleOf(suite, method), file: fileOf(parts.join('.')) };
}

function fileOf(module: string): string {
  return `${module.replaceAll('.', '/')}.py`;
}

export function readUnittestFailures(scan: Scan): void {
  if (!scan.has(RAN) && !scan.has(HEAD)) return;
  const before = scan.failures.length;
  const totals = scan.takeRuns(/^\.+\S|^[.FEsxu]+$|^[\w.]+ \([\w.]+\)|^={70}$/, /^(?:OK|FAILED)(?: \([\w =,]+\))?$/);
  const endsReport = (line: string, at: number) => /^={70}$/.test(line) || RAN.test(scan.line(at + 1));
  for (const [at, line] of scan.lines.entries()) {
    const [, method, place = '', subtest = ''] = HEAD.exec(line) ?? [];
    if (!method) continue;
    const details = scan.takeUntil(at, endsReport).slice(1);
    const { name, file } = testOf(method, place);
    if (place.startsWith(NOT_LOADED)) scan.add('load', fileOf(method), details);
    else scan.add(/^setUp(?:Class|Module)$/.test(method) ? 'load' : 'test', titleOf(file, name + subtest), details);
  }
  const stated = countIn(totals, /(?:\(|, )(?:failures|errors|unexpected successes)=(\d+)/g);
  scan.expect(stated === scan.failures.length - before);
  scan.takeAll(/^Ran \d+ tests? in |^[.FEsxu]+$| \.\.\. (?:ok|FAIL|ERROR|expected failure|skipped .*)$/);
}
