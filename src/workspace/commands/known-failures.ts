// Tells the failures of one run of a command from those of another.
import type { TestCase } from '../../contracts/changes.ts';
import { sortLines } from './failures.ts';
import { steadyLines } from './steady.ts';

export interface Failure {
  /** One line that names it. */
  title: string;
  /** All that was said about it. */
  text: string;
  /** `test`: one test failed. `diagnostic`: a compiler or linter objects to a place. `load`: a file's tests never ran. */
  kind: 'test' | 'diagnostic' | 'load';
}

/** Undefined where the output may hold a failure that is not in the list. */
export function failuresIn(output: string): Failure[] | undefined {
  const { failures } = sortLines(steadyLines(output));
  if (failures.length === 0) return undefined;
  return failures.map(([title = '', ...rest]) => ({
    title,
    text: [title, ...rest].join('\n'),
    kind: /\berror\b/.test(title) ? 'diagnostic' : /\.\w+$/.test(title) ? 'load' : 'test',
  }));
}

/** What had failed before, as its command's output and its report of tests tell. */
export interface Known {
  failures: Failure[];
  tests?: TestCase[];
}

/** Each known failure excuses one. `renamed` gives the path that a file of then has now. */
export function withoutKnown(failures: Failure[], known: Known, renamed = (path: string) => path): Failure[] {
  const keyOf = ({ title }: Failure) => renamed(title).replace(/\(\d+,\d+\)|:\d+/g, '');
  const left = known.failures.map(keyOf);
  return failures.filter((failure) => {
    const index = left.indexOf(keyOf(failure));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}

/** Those of `paths` that the text names. */
export function pathsNamedIn(text: string, paths: readonly string[]): string[] {
  const words = new Set(text.split(/[^\p{L}\p{N}_./@+-]+/u).map((word) => word.replace(/^\.\/|\.$/g, '')));
  return paths.filter((path) => words.has(path));
}

/** As short as a digest, for a model and for a person. */
export function describeFailures(failures: Failure[]): string {
  return failures
    .map(({ text }) => text)
    .join('\n')
    .slice(0, 2900);
}

/** Whether a command stopped for want of a program or an installed package, before it could test anything. */
export function lacksDependencies(output: string): boolean {
  return /Cannot find (?:module|package) '[^./]|No module named|: not found$/m.test(output);
}
