import type { TestCase } from '../../../../contracts/changes.ts';
import { countIn, type Scan, titleOf } from './scan.ts';

const TARGET = /^ +(?:Running (?:unittests )?(.+) \(.+\)|Doc-tests \S+)$/;
const START = /^running \d+ tests?$/;
const LISTED = /^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\.(?: (.*))?$/;
const RESULT = /^test result: /;
const OUTPUT = /^---- (.+) stdout ----$/;
const ECHO = /^error: (?:(?:doc)?test failed, to rerun|\d+ targets? failed:)|^ {4}`(?:-p \S+ )?--\w+[^`]*`$/;

/** The tests that `cargo test` lists. */
export function cargoTests(lines: string[]): TestCase[] {
  return runsIn(lines).flatMap(({ start, end, file }) => {
    const run = lines.slice(start, end);
    const failed = new Set(failedIn(run));
    return run.flatMap((line): TestCase[] => {
      const [, id, verdict = ''] = LISTED.exec(line) ?? [];
      if (!id) return [];
      const hasFailed = failed.has(id) || verdict === 'FAILED';
      return [{ ...testOf(id, file), status: hasFailed ? 'failed' : /^ignored/.test(verdict) ? 'skipped' : 'passed' }];
    });
  });
}

export function readCargoFailures(scan: Scan): void {
  const runs = runsIn(scan.lines);
  if (runs.length === 0) return;
  const totals = scan.takeRuns(START, RESULT);
  const before = scan.failures.length;
  for (const { start, end, file: target } of runs) {
    const run = scan.lines.slice(start, end);
    const printed = new Map<string, string[]>();
    const endsOutput = (line: string, at: number) => at >= end || OUTPUT.test(line) || line === 'failures:';
    for (const [offset, line] of run.entries()) {
      const id = OUTPUT.exec(line)?.[1];
      if (id) printed.set(id, scan.takeUntil(start + offset, endsOutput).slice(1));
      else if (line === 'failures:') scan.takeIndented(start + offset, 4);
      else if (LISTED.test(line) || START.test(line)) scan.take(start + offset);
    }
    for (const id of failedIn(run)) {
      const { name, file } = testOf(id, target);
      scan.add('test', titleOf(file, name), printed.get(id) ?? []);
    }
  }
  scan.expect(totals.length === runs.length && countIn(totals, /(\d+) failed/g) === scan.failures.length - before);
  const failedTargets = scan.takeAll(ECHO).filter((line) => line.includes('to rerun')).length;
  scan.expect(failedTargets <= totals.filter((line) => line.includes('FAILED')).length);
}

/** Targets are named on the other stream, which may arrive late, so they are paired with runs by order if they can be. */
function runsIn(lines: string[]): { start: number; end: number; file?: string }[] {
  const where = (pattern: RegExp) => lines.flatMap((line, at) => (pattern.test(line) ? [at] : []));
  const [starts, targets, results] = [where(START), where(TARGET), where(RESULT)];
  return starts.map((start, index) => {
    const target = targets.length === starts.length ? targets[index] : targets.findLast((at) => at < start);
    const end = Math.min(results.find((at) => at > start) ?? lines.length, starts[index + 1] ?? lines.length);
    return { start, end, file: TARGET.exec(lines[target ?? -1] ?? '')?.[1] };
  });
}

function failedIn(run: string[]): string[] {
  const list = run.lastIndexOf('failures:');
  return list < 0 ? [] : run.slice(list).flatMap((line) => /^ {4}(\S.*)/.exec(line)?.[1] ?? []);
}

/** A documentation test is named by its line, which moves. */
function testOf(id: string, target: string | undefined): { name: string; file?: string } {
  const [, source, item = ''] = /^(.+\.rs) - (.*)\(line \d+\)$/.exec(id) ?? [];
  if (source) return { name: titleOf('doc', ...item.trim().split('::')), file: source };
  return { name: titleOf(...id.split('::')), ...(target && { file: target }) };
}
