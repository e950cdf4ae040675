// Parses TAP into a tree of tests. node-tap and tape print a point for each assertion, which is no test.
import { isFileName } from '../no-tests.ts';
import { indentOf } from './scan.ts';

export interface Point {
  name: string;
  status: 'passed' | 'failed' | 'skipped';
  /** Its YAML or its message, and those of its failed assertions. */
  details: string[];
  children: Point[];
  /** Those that it holds itself, and not through a child. */
  assertions: Point[];
  /** Its line, and the line after its details. */
  at: number;
  end: number;
}

interface RawPoint extends Point {
  indent: number;
  isTimed: boolean;
  children: RawPoint[];
}

export const TAP_POINT = /^( *)(not )?ok(?= |$)(?: \d+(?= |$))?( -(?= |$))? ?((?:\\.|[^\\#])*)(?:#\s*(.*))?$/;
export const TAP_PLAN = /^1\.\.\d+/;

/** The outermost points of all the reports in the lines. */
export function tapPoints(lines: string[]): Point[] {
  const starts = lines.flatMap((line, at) => (at === 0 || /^TAP version \d/.test(line) ? [at] : []));
  return starts.flatMap((start, index) => {
    const end = starts[index + 1] ?? lines.length;
    const points = nestedPoints(lines, start, end);
    const report = lines.slice(start, end);
    if (report.some((line) => /# time=[\d.]+m?s(?: \{)?$/.test(line))) return ofNodeTap(points);
    return isTape(report) ? ofTape(points, lines, start) : points;
  });
}

/** Whether an outermost point stands for a file, and not for a test or a suite. */
export function isFilePoint({ name, details }: Point): boolean {
  return isFileName(name) && !details.some((line) => line.trim() === "type: 'suite'");
}

/** A parent's line comes after its children, or before them if it ends in a brace. */
function nestedPoints(lines: string[], start: number, end: number): RawPoint[] {
  const done: RawPoint[] = [];
  const braced: RawPoint[] = [];
  const adopt = (parent: RawPoint) => {
    parent.children = done.splice(done.findLastIndex(({ indent }) => indent <= parent.indent) + 1);
    done.push(parent);
  };
  for (let at = start; at < end; at++) {
    const line = lines[at] ?? '';
    const open = braced.at(-1);
    if (open && line.trim() === '}' && indentOf(line) === open.indent) {
      braced.pop();
      adopt(open);
    }
    const point = pointAt(lines, at, end);
    if (!point) continue;
    at = point.end - 1;
    if (/# (?:time=\S+|SKIP|TODO) \{$/.test(line) || lines[point.end]?.trim() === '{') braced.push(point);
    else adopt(point);
  }
  for (const open of braced.reverse()) adopt(open);
  return done;
}

function pointAt(lines: string[], at: number, limit: number): RawPoint | undefined {
  const line = lines[at] ?? '';
  const match = /^ok {2}\t/.test(line) ? null : TAP_POINT.exec(line);
  if (!match) return undefined;
  const [, spaces = '', failed, , label = '', comment] = match;
  const isSkipped = /^(?:skip|todo)/i.test(comment ?? '');
  const timing = /(?:^|# )time=\S+(?: \{)?$/.exec(comment ?? '');
  const remark = isSkipped ? '' : comment?.slice(0, timing?.index);
  const name = (remark ? `${label}# ${remark}` : label).trim().replace(/\\([\\#])/g, '$1');
  const status = isSkipped ? 'skipped' : failed ? 'failed' : 'passed';
  const end = endOfDetails(lines, at, limit, status === 'failed');
  const details = lines.slice(at + 1, end);
  return { name, status, details, children: [], assertions: [], at, end, indent: spaces.length, isTimed: !!timing };
}

/** In YAML a message may look like a point. Mocha prints a failure's message without YAML. */
function endOfDetails(lines: string[], at: number, limit: number, hasFailed: boolean): number {
  const [line = '', next = ''] = [lines[at], lines[at + 1]];
  let end = at + 1;
  if (/^ +---$/.test(next)) {
    const closing = next.replace('---', '...');
    while (end < limit && lines[end] !== closing) end++;
    return Math.min(end + 1, limit);
  }
  const isMessage = (text = '') => text === '' || (indentOf(text) > indentOf(line) && !isProtocol(text));
  while (hasFailed && end < limit && isMessage(lines[end])) end++;
  return end;
}

function isProtocol(line: string): boolean {
  return /^ *(?:(?:not )?ok \d|# Subtest|1\.\.\d)/.test(line);
}

/** Assertions outside any test belong to the file. Where no file is named, they are all the tests there are. */
function ofNodeTap(points: RawPoint[]): Point[] {
  const tests = points.filter((point) => isTest(point) || point.status !== 'passed');
  return tests.length > 0 ? tests.map(withoutAssertions) : points;
}

function isTest({ isTimed, children }: RawPoint): boolean {
  return isTimed || children.length > 0;
}

/** A skipped test and a skipped assertion look alike, so it is taken to be what its neighbours are. */
function withoutAssertions(point: RawPoint): Point {
  const ran = point.children.filter(({ status }) => status !== 'skipped');
  const holdsTests = ran.length === 0 || ran.some(isTest) || isFilePoint(point);
  const isChild = (child: RawPoint) => isTest(child) || (holdsTests && child.status === 'skipped');
  const assertions = point.children.filter((child) => !isChild(child));
  const details = [...failedAmong(assertions), ...point.details];
  return { ...point, details, assertions, children: point.children.filter(isChild).map(withoutAssertions) };
}

function failedAmong(assertions: Point[]): string[] {
  return assertions.flatMap(({ status, name, details }) => (status === 'failed' ? [name, ...details] : []));
}

function isTape(report: string[]): boolean {
  const first = report.findIndex((line) => TAP_POINT.test(line));
  const hasDash = TAP_POINT.exec(report[first] ?? '')?.[3] !== undefined;
  return report[0] === 'TAP version 13' && !hasDash && report.slice(0, first).some((line) => line.startsWith('# '));
}

/** A comment names the test whose assertions follow. One without assertions is a parent's name, or a remark. */
function ofTape(assertions: Point[], lines: string[], start: number): Point[] {
  const byLine = new Map(assertions.map((assertion) => [assertion.at, assertion]));
  const tests: Point[] = [];
  for (let at = start + 1; at < lines.length && !/^(?:1\.\.\d|TAP version \d)/.test(lines[at] ?? ''); at++) {
    const [, directive, name] = /^# (SKIP |TODO )?(.+)/.exec(lines[at] ?? '') ?? [];
    const status = directive ? 'skipped' : 'passed';
    if (name) tests.push({ name, status, details: [], children: [], assertions: [], at, end: at + 1 });
    const [test, assertion] = [tests.at(-1), byLine.get(at)];
    if (!test || !assertion) continue;
    test.assertions.push(assertion);
    if (assertion.status === 'failed') test.status = 'failed';
  }
  return tests
    .filter(({ status, assertions }) => status === 'skipped' || assertions.length > 0)
    .map((test) => ({ ...test, details: failedAmong(test.assertions) }));
}
