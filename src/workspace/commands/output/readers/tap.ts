// TAP, as node:test, node-tap, tape, Mocha and vitest print it.
import type { TestCase } from '../../../../contracts/changes.ts';
import { addNodeFailures, type Outcome, takeReason } from './node-outcomes.ts';
import { countIn, type Scan } from './scan.ts';
import { isFilePoint, type Point, TAP_PLAN, TAP_POINT, tapPoints } from './tap-points.ts';

export function tapTests(lines: string[]): TestCase[] {
  return tapPoints(lines).flatMap((point): TestCase[] => {
    if (!isFilePoint(point)) return testsOf(point);
    const file = point.name;
    const tests = point.children.flatMap(testsOf).map((test) => ({ ...test, file }));
    // A file of bare assertions is one test, named after it.
    return tests.length === 0 && point.assertions.length > 0 ? [{ name: file, file, status: point.status }] : tests;
  });
}

/** A parent is listed only if it alone failed. */
function testsOf(point: Point): TestCase[] {
  const { name, status, children } = point;
  const inner = children.flatMap(testsOf).map((test) => ({ ...test, name: `${name} > ${test.name}` }));
  const isEmptySuite = field(point, 'type') === 'suite' && status === 'passed';
  const failsAlone = status === 'failed' && inner.every((test) => test.status !== 'failed');
  return failsAlone || (children.length === 0 && !isEmptySuite) ? [...inner, { name, status }] : inner;
}

export function readTapFailures(scan: Scan): void {
  if (!scan.has(/^ *(?:not )?ok \d|^not ok\b/)) return;
  const points = tapPoints(scan.lines);
  const plans = scan.lines.filter((line) => TAP_PLAN.test(line)).length;
  scan.expect(plans >= Math.max(1, scan.lines.filter((line) => /^TAP version \d/.test(line)).length));
  const stated = countIn(scan.lines, /^# (?:fail|cancelled) +(\d+)$/gm);
  scan.expect(stated <= scan.lines.filter((line) => /^ *not ok\b/.test(line)).length);

  // node-tap may put its plan first, and then ends with the time.
  scan.takeRuns(/^TAP version \d|^(?:not )?ok \d/, scan.has(/^# time=/) ? /^# time=/ : TAP_PLAN);
  const outcomes = points.map((point, index) => {
    const outcome = outcomeOf(scan, point, isFilePoint(point));
    if (!outcome.isFile || !outcome.hasFailed || outcome.children.length > 0) return outcome;
    const printed = takeReason(scan, points[index - 1]?.end ?? startOfReport(scan, point.at), point.at, point.name);
    const reason = printed.filter((line) => !/^ *(?:# Subtest|1\.\.\d)/.test(line));
    return { ...outcome, details: [...reason.map((line) => line.replace(/^# /, '')), ...outcome.details] };
  });
  scan.takeAll(TAP_POINT);
  addNodeFailures(scan, outcomes);
}

function outcomeOf(scan: Scan, point: Point, isFile = false): Outcome {
  const { name, status, details, assertions } = point;
  for (const { at, end } of [point, ...assertions]) scan.take(at, end);
  const children = point.children.map((child) => outcomeOf(scan, child));
  const type = field(point, 'failureType');
  const failsItself = assertions.some((assertion) => assertion.status === 'failed');
  const wasKilled = /^SIG/.test(field(point, 'signal') ?? '');
  const isEcho = type ? type === 'subtestsFailed' : !failsItself && !wasKilled;
  const file = field(point, 'location')?.replace(/:\d+:\d+$/, '');
  return { name, file, isFile, hasFailed: status === 'failed', isEcho, details, children };
}

function startOfReport(scan: Scan, before: number): number {
  let at = before;
  while (at > 0 && scan.isInRun[at - 1]) at--;
  return at;
}

/** A value at the outer level of a point's YAML. */
function field({ details }: Point, key: string): string | undefined {
  const start = details.findLast((line) => /^ +---$/.test(line))?.replace('---', `${key}: `);
  const line = start && details.find((detail) => detail.startsWith(start));
  return line ? line.slice(start.length).replace(/^['"]|['"]$/g, '') : undefined;
}
