// What the readers of a command's output share. Each takes the lines that it can explain, and leaves the rest.

const MAX_LINE_LENGTH = 2000;

export type FailureKind = 'test' | 'diagnostic' | 'load';

export interface FoundFailure {
  /** `file > suite > test` for a test, `file: message` for a place, or the file alone if it did not load. */
  title: string;
  kind: FailureKind;
  details: string[];
}

/** Lines are cut short, which bounds the cost of every pattern that is tried on them. */
export function linesOf(text: string): string[] {
  return text.split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH).trimEnd());
}

export function indentOf(line: string): number {
  return line.search(/\S/);
}

export function titleOf(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(' > ');
}

/** The sum of the numbers that a global pattern's first group matches. */
export function countIn(lines: string[], pattern: RegExp): number {
  return [...lines.join('\n').matchAll(pattern)].reduce((total, [, count]) => total + Number(count), 0);
}

export class Scan {
  /** A line that has been taken is empty. */
  readonly lines: string[];
  readonly failures: FoundFailure[] = [];
  /** By line: whether it lies within a run that reached its totals, and so may be just what a test printed. */
  readonly isInRun: boolean[];
  /** Where the last failure or total ends. */
  reportEnd = 0;
  /** False if a tool stopped early, or counted other failures than were found. */
  isComplete = true;

  constructor(lines: string[]) {
    this.lines = [...lines];
    this.isInRun = lines.map(() => false);
  }

  line(at: number): string {
    return this.lines[at] ?? '';
  }

  has(pattern: RegExp): boolean {
    return this.lines.some((line) => pattern.test(line));
  }

  /** The first line from `from` on that fits, or the end. */
  find(from: number, fits: (line: string, at: number) => boolean): number {
    let at = from;
    while (at < this.lines.length && !fits(this.line(at), at)) at++;
    return at;
  }

  take(from: number, to = from + 1): string[] {
    const taken = this.lines.slice(from, to);
    this.lines.fill('', from, to);
    this.reportEnd = Math.max(this.reportEnd, to);
    return taken;
  }

  /** Takes a line, and those after it that are empty or indented by at least so much. */
  takeIndented(at: number, indent: number): string[] {
    return this.takeUntil(at, (line) => line !== '' && indentOf(line) < indent);
  }

  /** Takes a line, and those after it up to the first that fits. */
  takeUntil(at: number, isEnd: (line: string, at: number) => boolean): string[] {
    return this.take(at, this.find(at + 1, isEnd));
  }

  takeAll(pattern: RegExp): string[] {
    return this.lines.flatMap((line, at) => (pattern.test(line) ? this.take(at) : []));
  }

  /** Marks the lines from each run's first sign to its totals, and takes the totals. */
  takeRuns(sign: RegExp, totals: RegExp): string[] {
    let start: number | undefined;
    return this.lines.flatMap((line, at) => {
      if (!totals.test(line)) {
        if (start === undefined && sign.test(line)) start = at;
        return [];
      }
      this.isInRun.fill(true, start ?? at, at);
      start = undefined;
      return this.take(at);
    });
  }

  add(kind: FailureKind, title: string, details: string[]): void {
    this.failures.push({ title, kind, details });
  }

  /** Adds failed tests. Some runners print a test once for each of its errors, but count it once. */
  addTests(tests: Omit<FoundFailure, 'kind'>[], stated: number): void {
    const merged = new Map<string, string[]>();
    for (const { title, details } of tests) merged.set(title, [...(merged.get(title) ?? []), ...details]);
    const distinct = merged.size === stated ? [...merged].map(([title, details]) => ({ title, details })) : tests;
    for (const { title, details } of distinct) this.add('test', title, details);
    this.expect(distinct.length === stated);
  }

  expect(holds: boolean): void {
    this.isComplete &&= holds;
  }
}
