// Picks the failures from a tree of tests, in which a parent also fails when a child does.
import { type Scan, titleOf } from './scan.ts';

export interface Outcome {
  name: string;
  file?: string;
  /** It stands for a whole file. */
  isFile: boolean;
  hasFailed: boolean;
  /** It has no error of its own. */
  isEcho: boolean;
  details: string[];
  children: Outcome[];
}

const CANCELLED = 'test did not finish before its parent';

export function addNodeFailures(scan: Scan, outcomes: Outcome[], suites: string[] = [], inFile?: string): void {
  for (const outcome of outcomes) {
    const { name, isFile, hasFailed, isEcho, details, children } = outcome;
    const file = isFile ? name : (inFile ?? outcome.file);
    const path = isFile ? [] : [...suites, name];
    // A hook that fails before any test is the error of those tests, as other runners report it.
    const isCause = hasFailed && !isEcho && children.length > 0 && children.every(wasCancelled);
    const inner = isCause ? children.map((child) => withCause(child, details)) : children;
    const before = scan.failures.length;
    addNodeFailures(scan, inner, path, isFile ? name : inFile);
    const isExplained = (isEcho || isCause) && scan.failures.length > before;
    if (hasFailed && !isExplained) scan.add(isFile ? 'load' : 'test', titleOf(file, ...path), details);
  }
}

/** Why a file did not load is printed before its line. A late error of the file before it is left where it is. */
export function takeReason(scan: Scan, from: number, to: number, file: string): string[] {
  return scan.lines.slice(from, to).flatMap((line, offset) => {
    const isForeign = line.includes('generated asynchronous activity') && !line.includes(file);
    return isForeign ? [] : scan.take(from + offset);
  });
}

function wasCancelled({ details }: Outcome): boolean {
  return details.some((line) => line.includes(CANCELLED));
}

function withCause(outcome: Outcome, cause: string[]): Outcome {
  return { ...outcome, details: [...cause, ...outcome.details] };
}
