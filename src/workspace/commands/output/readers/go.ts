import type { TestCase } from '../../../../contracts/changes.ts';
import { parseJson } from '../../../../contracts/json.ts';
import { foldersOf } from '../../../paths.ts';
import { indentOf, type Scan, titleOf } from './scan.ts';

const VERDICT = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const PACKAGE = /^(ok {2}|FAIL|\? {3})\t(\S+)(.*)$/;
const TURN = /^=== (?:RUN|CONT|NAME|PAUSE) +(\S*)$/;
const COMPILER_ERROR = /^(?:vet: )?(?:\.\/)?(\S[^:]*\.go):\d+(?::\d+)?: (.*)$/;
const STATUSES = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' } as const;

interface GoEvent {
  Package?: string;
  Output?: string;
}

/** Turns the events of `go test -json` into the text of `go test -v`, a package at a time. */
export function withoutGoEvents(text: string): string {
  if (!/^\{"(?:Time|ImportPath|Action)":/m.test(text)) return text;
  const printed = new Map<string, string>();
  let plain = 'before';
  for (const line of text.split('\n')) {
    const event = eventOf(line);
    // Other lines stay behind the packages that began before them.
    if (event) plain = `after ${printed.size}`;
    const [key, output] = event ? [event.Package ?? '', event.Output ?? ''] : [plain, `${line}\n`];
    printed.set(key, (printed.get(key) ?? '') + output);
  }
  return [...printed.values()].join('');
}

function eventOf(line: string): GoEvent | undefined {
  return line.startsWith('{') && line.includes('"Action":') ? (parseJson(line) as GoEvent | undefined) : undefined;
}

/** The tests that `go test -v` lists. A parent is listed only if it alone failed. */
export function goTests(lines: string[]): TestCase[] {
  const packages: TestCase[][] = [];
  // A test that starts and gets no verdict has crashed.
  const statuses = new Map<string, TestCase['status']>();
  for (const line of lines) {
    const started = /=== RUN +(\S+)$/.exec(line)?.[1];
    if (started) statuses.set(started, 'failed');
    const [, verdict, test = ''] = VERDICT.exec(line) ?? [];
    if (statuses.has(test)) statuses.set(test, STATUSES[verdict as keyof typeof STATUSES]);
    const name = PACKAGE.exec(line)?.[2];
    if (!name) continue;
    const parents = parentsOf([...statuses.keys()]);
    const echoes = parentsOf([...statuses.keys()].filter((id) => statuses.get(id) === 'failed'));
    const listed = [...statuses].filter(([id, status]) => !(status === 'failed' ? echoes : parents).has(id));
    packages.push(listed.map(([id, status]) => ({ name: titleOf(name, ...id.split('/')), status })));
    statuses.clear();
  }
  return packages.flat();
}

function parentsOf(ids: string[]): Set<string> {
  return new Set(ids.flatMap(foldersOf));
}

export function readGoFailures(scan: Scan): void {
  const unbuilt: string[] = [];
  let start = scan.find(0, (line) => TURN.test(line) || VERDICT.test(line) || /^(?:panic|fatal error): /.test(line));
  for (const [at, line] of scan.lines.entries()) {
    const [, verdict, name, rest = ''] = PACKAGE.exec(line) ?? [];
    if (!name) continue;
    scan.take(at);
    if (/\[(?:build|setup) failed\]/.test(rest)) unbuilt.push(name);
    else readPackage(scan, Math.min(start, at), at, name, verdict === 'FAIL');
    start = at + 1;
  }
  if (scan.lines.slice(start).some((line) => VERDICT.test(line))) {
    readPackage(scan, start, scan.lines.length, '', false);
    scan.expect(false);
  }
  readCompilerErrors(scan, unbuilt);
}

function readPackage(scan: Scan, start: number, end: number, name: string, hasFailed: boolean): void {
  const messages = new Map<string, string[]>();
  const failed: string[] = [];
  const before = scan.failures.length;
  let reachedEnd = false;
  for (let at = start; at < end; at++) {
    const line = scan.line(at);
    scan.isInRun[at] = true;
    if (/^(?:FAIL|PASS|exit status 1)$/.test(line)) reachedEnd = scan.take(at)[0] === 'FAIL' || reachedEnd;
    if (hasFailed && /^(?:panic|fatal error): /.test(line))
      scan.add('load', titleOf(name, line), scan.take(at, end).slice(1));
    const [, verdict, judged] = VERDICT.exec(line) ?? [];
    const test = judged ?? TURN.exec(line)?.[1];
    if (test === undefined) continue;
    if (verdict === 'FAIL') failed.push(test);
    // With -v a test's messages come before its verdict, and otherwise after it.
    const isPast = (next: string, index: number) => index >= end || indentOf(next) === 0 || VERDICT.test(next);
    messages.set(test, [...(messages.get(test) ?? []), ...scan.takeUntil(at, isPast).slice(1).filter(Boolean)]);
  }
  const hasCrashed = scan.failures.length > before;
  const echoes = parentsOf(failed);
  for (const test of failed) {
    const details = messages.get(test) ?? [];
    if (details.length > 0 || !echoes.has(test)) scan.add('test', titleOf(name, ...test.split('/')), details);
  }
  if (hasFailed && !hasCrashed && (!reachedEnd || failed.length === 0))
    scan.add('load', titleOf(name, 'ended before its tests did'), scan.lines.slice(start, end));
}

/** A package also fails to build for an error in one that it imports. */
function readCompilerErrors(scan: Scan, unbuilt: string[]): void {
  const explained = new Set<string>();
  const errors: string[] = [];
  let heading = '';
  for (const [at, line] of scan.lines.entries()) {
    const name = /^# \[?([\w.~/-]+)\]?(?: \[\S+\])?$/.exec(line)?.[1];
    if (name && (COMPILER_ERROR.test(scan.line(at + 1)) || scan.line(at + 1).startsWith('# ['))) {
      heading = name.replace(/_test$/, '');
      scan.take(at);
    }
    const [, file, message] = COMPILER_ERROR.exec(line) ?? [];
    if (!file) continue;
    const details = scan.takeUntil(at, (next) => !next.startsWith('\t'));
    scan.add(unbuilt.length > 0 ? 'load' : 'diagnostic', `${file}: ${message}`, details);
    scan.expect(message !== 'too many errors');
    explained.add(heading);
    errors.push(line);
  }
  for (const name of unbuilt) if (!explained.has(name)) scan.add('load', titleOf(name, 'did not build'), errors);
}
