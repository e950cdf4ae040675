// Compilers and linters: tsc, ESLint, mypy, ruff, rustc and javac. A title leaves out the line, which moves.
import { countIn, indentOf, type Scan } from './scan.ts';

const TSC = /^(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+: .*)$/;
const JAVAC_OR_MYPY = /^(\S[^:]*\.(?:java|pyi?))(?::\d+){0,4}: (error|warning|note): (.*)$/;
const RUFF = /^(\S[^:]*\.(?:pyi?|ipynb)):\d+:\d+: ((?:[A-Z]+\d+|[a-zA-Z-]+:) .*)$/;
const ARROW = /^ *--> (.+):\d+:\d+$/;
const ESLINT = /^ +\d+:\d+ +(error|warning) +(.*)$/;
const TOTALS = /^Found \d+ errors?\b|^\d+ errors?$|^✖ \d+ problems? \(/;
const ECHO =
  /^error: (?:could not compile `.*due to|aborting due to)|^warning: (?:`.*generated|build failed)|^For more information about|^Some errors have detailed|potentially fixable with|^\[\*\] \d+ fixable|^No fixes available|^\d+ warnings?$|^ESLint found too many/;

export function readDiagnostics(scan: Scan): void {
  const before = scan.failures.length;
  // A build that fails runs no tests, and mypy checks nothing past a syntax error.
  const kind = scan.has(/^error: could not compile|errors prevented further checking/) ? 'load' : 'diagnostic';
  const add = (file: string | undefined, message: string, details: string[]) =>
    scan.add(kind, file ? `${file}: ${message.replace('[*] ', '')}` : message, details);
  const warningsFail = scan.has(/^ESLint found too many warnings/);
  let eslintFile: string | undefined;
  for (const [at, line] of scan.lines.entries()) {
    const [tsc, java, ruff, eslint] = [TSC, JAVAC_OR_MYPY, RUFF, ESLINT].map((pattern) => pattern.exec(line));
    const arrow = indentOf(line) === 0 && ARROW.exec(scan.line(at + 1));
    if (tsc) add(tsc[1], tsc[2] ?? '', takeTscError(scan, at));
    else if (java) {
      const details = takeWithSource(scan, at);
      const symbol = details.flatMap((detail) => /^ +symbol: +(.*)/.exec(detail)?.[1] ?? []);
      if (java[2] === 'error') add(java[1], [java[3], ...symbol].join(': '), details);
    } else if (ruff) add(ruff[1], ruff[2] ?? '', scan.takeUntil(at, endsExcerpt));
    else if (arrow) {
      const details = scan.takeUntil(at, endsExcerpt);
      if (!/^(?:warning|note|help)\b/.test(line)) add(arrow[1], line, details);
    } else if (eslint) {
      const [heading] = indentOf(scan.line(at - 1)) === 0 ? scan.take(at - 1) : [];
      eslintFile = heading ?? eslintFile;
      const details = scan.takeUntil(at, (next) => !next.startsWith(' ') || ESLINT.test(next));
      if (eslint[1] === 'error' || warningsFail) add(eslintFile, (eslint[2] ?? '').replace(/ {2,}/g, ' '), details);
    } else if (line === 'Errors  Files') scan.takeIndented(at, 1);
  }
  const totals = scan.takeAll(TOTALS).map((line) => line.replace(/.*fixed, (\d+) remaining.*/, '$1 errors'));
  scan.expect(countIn(totals, /(\d+) error/g) <= scan.failures.length - before);
  scan.expect(!scan.has(/^only showing the first \d+ errors/));
  scan.takeAll(ECHO);
}

/** With --pretty, the source follows after an empty line. */
function takeTscError(scan: Scan, at: number): string[] {
  const isSource = (index: number) => /^\d+ /.test(scan.line(index)) && /^ +~+$/.test(scan.line(index + 1));
  return scan.takeUntil(at, (line, index) => indentOf(line) === 0 && !isSource(index));
}

/** javac prints the line of source, however it is indented, above a caret. */
function takeWithSource(scan: Scan, at: number): string[] {
  return scan.takeUntil(at, (line, index) => indentOf(line) <= 0 && !/^\s*\^$/.test(scan.line(index + 1)));
}

function endsExcerpt(line: string): boolean {
  return !/^(?:\s|\d+ +[|+~-]|\.\.\.|(?:help|note|info):)/.test(line);
}
