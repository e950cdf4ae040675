// Finds the failures in the output of test runners, compilers and linters.

import { withoutNoise } from './noise.ts';
import { readCargoFailures } from './readers/cargo.ts';
import { readDiagnostics } from './readers/diagnostics.ts';
import { readGoFailures, withoutGoEvents } from './readers/go.ts';
import { readJestFailures } from './readers/jest.ts';
import { readJunitFailures } from './readers/junit.ts';
import { readMavenFailures } from './readers/maven.ts';
import { readMochaFailures } from './readers/mocha.ts';
import { readSpecFailures } from './readers/node-spec.ts';
import { withoutPnpmPrefixes } from './readers/pnpm.ts';
import { readPytestFailures } from './readers/pytest.ts';
import { type FailureKind, linesOf, Scan } from './readers/scan.ts';
import { readTapFailures } from './readers/tap.ts';
import { readUnittestFailures } from './readers/unittest.ts';
import { readVitestFailures } from './readers/vitest.ts';

export interface Failure {
  /** One line that names it. */
  title: string;
  /** All that was said about it, starting with the title. */
  text: string;
  /** `test`: one test failed. `diagnostic`: a compiler or linter objects to a place. `load`: a file's tests never ran. */
  kind: FailureKind;
}

export interface SortedOutput {
  failures: Failure[];
  /** What belongs to no failure, and is not routine. */
  asides: string[];
  /** The passages among the asides that may tell of a further failure. */
  unexplained: string[][];
  totals: string[];
  /** False if the output was clipped, a tool stopped early, or its count differs from the failures found. */
  isComplete: boolean;
}

/** Test runners come first, since a test's error may quote a compiler. */
const READERS = [
  readPytestFailures,
  readUnittestFailures,
  readVitestFailures,
  readJestFailures,
  readMochaFailures,
  readSpecFailures,
  readTapFailures,
  readJunitFailures,
  readCargoFailures,
  readMavenFailures,
  readGoFailures,
  readDiagnostics,
];

export const CLIPPED = /^\[[\d,]+ bytes left out\]$/m;
const TOTAL =
  /^\s*(?:[#ℹ] (?:tests|suites|pass|fail|cancelled|skipped|todo) +\d+$|(?:Test Suites|Tests|Snapshots): |(?:Test Files|Tests) {2}|\d+ (?:passing|failing|pending)\b)|^(?:=+ )?\d+ (?:passed|failed|errors?)\b.* in \d|^FAILED \(|^test result: FAILED/;
/** Says what went well or what comes next, or repeats that something failed. */
const ROUTINE = [
  /^\s*(?:# Subtest\b|1\.\.\d+(?: #.*)?$|[✔✓√✕▶﹣↓○] |❯ .* \(\d+ tests?\b|⎯{3}|<\/?test(?:suite|case))/,
  /^\s*# (?:time=|\{ total: |failed \d+ (?:of \d+ )?tests?$|(?:todo|skip):? +\d+$|ok$|No coverage generated)/,
  /^=+ .* =+$|^[-=]{20,}$|^(?:FAIL|PASS)$|^collect(?:ed|ing) |^\s*[{}]$/,
  /^ +(?:Compiling|Checking|Finished|Running|Doc-tests|Downloaded|Downloading) |^all doctests ran in |^go: downloading /,
  /^> \S|^\$ \S|^yarn run v\d|^info Visit https:|^error Command failed with exit code|^\s*ELIFECYCLE\s|^Done in \d|^Scope: .* workspace projects$/,
  /^npm (?:error|ERR!)(?: (?:Lifecycle script|code (?:\d|ELIFECYCLE)|errno|path|location|command|Test failed).*)?$/,
  /^npm (?:notice|warn|WARN)\b|^warning package\.json: |^\(node:\d+\) (?:\[\w+\] )?\w*Warning: |^\(Use `node --trace/,
  /^Force exiting Jest|^Test results written to|^Vitest caught \d|^This might cause false positive|^Type Errors {2}no errors$/,
  /^All checks passed!$|^Success: no issues found/,
  // A table of coverage.
  /^[-|# ℹ]{20,}$|^[^|]*\| +(?:[\d.]+|% \w+|\w+ %) +\| +(?:[\d.]+|% \w+|\w+ %) +\||^[#ℹ] (?:start|end) of coverage/,
];
const WORKSPACE = /^npm (?:error|ERR!) +(?:in )?workspace\b/;
const TROUBLE =
  /error|\berr\b|fail|exception|panic|fatal|cannot|can't|could not|unable|not found|no such|missing|invalid|denied|\[warn\]|problem|\bissues?\b|violation|would reformat|timed out|[✖✗✘×]|^\S+:\d+[:\s]/i;
/** Trouble that a runner's own count leaves out. */
const CRASH =
  /generated asynchronous activity after|^(?:# )?Node\.js v\d|FATAL ERROR|Fatal Python error|INTERNALERROR|Segmentation fault|core dumped|^(?:Killed|Aborted|Terminated)$|^\s*Bail out!|didn't exit successfully|[Cc]overage.{0,80}(?:threshold|failure|not reached)|threshold.{0,80}not met|^npm (?:error|ERR!) /;

export function sortOutput(output: string): SortedOutput {
  const lines = linesOf(withoutGoEvents(withoutPnpmPrefixes(output)));
  const scan = new Scan(lines);
  for (const read of READERS) read(scan);
  // One workspace that failed is an echo. Among several, one may have failed without a word.
  const routine = lines.filter((line) => WORKSPACE.test(line)).length > 1 ? ROUTINE : [...ROUTINE, WORKSPACE];
  const isRoutine = (line: string) => TOTAL.test(line) || routine.some((pattern) => pattern.test(line));
  const rest = scan.lines.map((line) => (line !== '' && isRoutine(line) ? '' : line));
  return {
    failures: scan.failures.map(({ title, kind, details }) => ({
      title,
      text: [title, ...withoutNoise(details)].join('\n'),
      kind,
    })),
    asides: withoutNoise(rest),
    unexplained: unexplainedIn(scan, lines, rest),
    totals: withoutNoise(lines.filter((line) => TOTAL.test(line) && !line.endsWith(' 0'))),
    isComplete: scan.isComplete && !CLIPPED.test(output),
  };
}

/** Within a run, only a crash counts. Before or between runs, any sign of trouble does, and after the last, anything. */
function unexplainedIn(scan: Scan, lines: string[], rest: string[]): string[][] {
  const passages: { start: number; lines: string[] }[] = [];
  let isOpen = false;
  for (const [at, line] of rest.entries()) {
    if (line !== lines[at] || scan.isInRun[at] !== scan.isInRun[at - 1]) isOpen = false;
    if (line === '') continue;
    if (!isOpen) passages.push({ start: at, lines: [] });
    passages.at(-1)?.lines.push(line);
    isOpen = true;
  }
  return passages.flatMap(({ start, lines: passage }) => {
    const telling = withoutNoise(passage);
    if (telling.length === 0) return [];
    const isSuspect = !scan.isInRun[start] && (start >= scan.reportEnd || telling.some((line) => TROUBLE.test(line)));
    return isSuspect || passage.some((line) => CRASH.test(line)) ? [telling] : [];
  });
}

/** The line that best names a passage. */
export function headlineOf(passage: string[]): string {
  const line = passage.find((one) => /^[\s#ℹ]*\w*Error\b/.test(one)) ?? passage.find((one) => TROUBLE.test(one));
  return (line ?? passage[0] ?? '').trim();
}
