// Maven, with its Surefire and compiler plugins.
import { uniqueBy } from '../../../../contracts/collections.ts';
import { countIn, type Scan, titleOf } from './scan.ts';

const CLASS = /Tests run: \d+, .* in ([\w.$]+)$|^(?:\[INFO\] )?Running ([\w.$]+)$/;
const HEAD = /^(?:\[ERROR\] )?(?!Tests run: )([^\s[].*?)(?: --| ) Time elapsed: .*<<< (?:FAILURE|ERROR)!$/;
const TOTALS = /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/;
const COMPILER_ERROR = /^\[ERROR\] (.+\.java):\[\d+,\d+\] (.*)$/;
const ROUTINE = [
  /^\[(?:INFO|WARNING)\]|^\[ERROR\]$|^(?:\[ERROR\] )?Tests run: \d+, /,
  /^\[ERROR\] Failed to execute goal .*(?:There are test failures\.|Compilation failure:?)$/,
  /^\[ERROR\] (?:COMPILATION ERROR|Please refer to |See .* for the individual|See dump files|(?:-> )?\[Help \d)/,
  /^\[ERROR\] (?:To see the full stack|Re-run Maven|For more information|After correcting| {2}mvn <\w+> -rf)/,
];

export function readMavenFailures(scan: Scan): void {
  if (!scan.has(/^\[(?:INFO\] BUILD |ERROR\] Failed to execute goal)/) && !scan.has(TOTALS)) return;
  const before = scan.failures.length;
  let suite = '';
  for (const [at, line] of scan.lines.entries()) {
    const [, ended, started] = CLASS.exec(line) ?? [];
    suite = ended ?? started ?? suite;
    if (/^\[ERROR\] (?:Failures|Errors):$|^Results :$/.test(line)) scan.takeUntil(at, (next) => TOTALS.test(next));
    const name = HEAD.exec(line)?.[1];
    if (!name) continue;
    const details = scan.takeUntil(at, (next) => /^\[[A-Z]+\]|^Running |^Results :/.test(next) || HEAD.test(next));
    const method = name.replace(`${suite}.`, '').replace(`(${suite})`, '');
    scan.add(name === suite ? 'load' : 'test', name === suite ? suite : titleOf(suite, method), details.slice(1));
  }
  const totals = scan.takeRuns(/T E S T S$|Tests run: \d+, |^\[INFO\] Running /, TOTALS);
  scan.expect(countIn(totals, /(?:Failures|Errors): (\d+)/g) === scan.failures.length - before);
  readCompilerErrors(scan);
  for (const pattern of ROUTINE) scan.takeAll(pattern);
}

/** Each is printed twice. */
function readCompilerErrors(scan: Scan): void {
  const endsError = (line: string) => !/^(?:\[ERROR\] )? {2}/.test(line);
  const errors = scan.lines.flatMap((line, at) => (COMPILER_ERROR.test(line) ? [scan.takeUntil(at, endsError)] : []));
  for (const details of uniqueBy(errors, ([first = '']) => first)) {
    const [, file, message] = COMPILER_ERROR.exec(details[0] ?? '') ?? [];
    const symbol = details.flatMap((line) => /symbol: +(.*)/.exec(line)?.[1] ?? []);
    scan.add('load', [file, message, ...symbol].join(': '), details);
  }
  scan.expect(errors.length > 0 || !scan.has(/Compilation failure/));
}
