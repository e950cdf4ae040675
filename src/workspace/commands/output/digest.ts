import type { CommandResult } from '../../../contracts/changes.ts';
import { counted } from '../../../contracts/collections.ts';
import { shortHash } from '../../../store/artifacts.ts';
import { bytesOf, excerptOfFailure, fitting, shortened } from './excerpt.ts';
import { type Failure, type SortedOutput, sortOutput } from './failures.ts';
import { ranNoTests } from './no-tests.ts';

const MAX_DIGEST_BYTES = 2900;
const MAX_NOTE_BYTES = 40;
const MAX_NAMES_BYTES = 900;
const MIN_FAILURE_BYTES = 600;
const MIN_ASIDE_BYTES = 900;
const FAILURES_WITHOUT_A_LIST = 3;
const TROUBLE = /error|fail|exception|panic|fatal|cannot|not found|denied|^\S+:\d+/i;

/** A failure in few words. The same failure gives the same text and fingerprint, whenever and wherever it happens. */
export function digestOf(result: CommandResult): { text: string; fingerprint: string } {
  const sorted = sortOutput(result.output);
  const heading = headingOf(result);
  const { failures, asides } = sorted;
  const telling = failures.length === 0 ? asides : asides.filter((line) => TROUBLE.test(line));
  // Sorted, since tests that run at once finish in any order.
  const evidence = [...new Set([...failures.map(({ text }) => text), ...telling])].sort();
  return { text: summaryOf(heading, sorted), fingerprint: shortHash([heading, evidence]) };
}

/** As short as a digest, for a model and for a person. */
export function describeFailures(failures: Failure[]): string {
  return summaryOf(undefined, { failures, asides: [], totals: [] });
}

function headingOf(result: CommandResult): string {
  const { status, exitCode } = result;
  if (status === 'timed_out') return 'The command timed out. Something hangs, or keeps the process alive.';
  if (status === 'not_run') return 'The command could not be run.';
  const ending = exitCode === null ? 'was ended by a signal' : `failed with exit status ${exitCode}`;
  return `The command ${status === 'passed' ? 'passed' : ending}${ranNoTests(result) ? ', and ran no tests' : ''}.`;
}

function summaryOf(heading: string | undefined, sorted: Pick<SortedOutput, 'failures' | 'asides' | 'totals'>): string {
  const { asides, totals } = sorted;
  const failures = sorted.failures.map(({ text }) => text.split('\n'));
  const shown = heading === undefined ? [] : [heading];
  const room = () => MAX_DIGEST_BYTES - MAX_NOTE_BYTES - bytesOf(shown);
  const names = sorted.failures.map(({ title }) => title);
  const isCrowded = names.length > FAILURES_WITHOUT_A_LIST && failures.some((failure) => failure.length > 1);
  if (isCrowded && bytesOf(failures.flat()) > room()) shown.push(...fitting(names, MAX_NAMES_BYTES), '');
  const context = failures.length === 0 || asides.some((line) => TROUBLE.test(line)) ? asides : [];
  const reserved = Math.min(bytesOf(context), MIN_ASIDE_BYTES);
  const share = Math.max(MIN_FAILURE_BYTES, (room() - reserved) / failures.length);
  for (const failure of failures) {
    const excerpt = excerptOfFailure(failure, Math.min(share, room() - reserved));
    if (excerpt.length < Math.min(failure.length, 2)) break;
    shown.push(...excerpt);
  }
  shown.push(...excerptOf(context, room()));
  shown.push(...fitting(totals, room()));
  const seen = new Set(shown);
  const leftOut = [...failures.flat(), ...asides].filter((line) => !seen.has(shortened(line))).length;
  return [...shown, ...(leftOut > 0 ? [`[${counted(leftOut, 'more line')} left out]`] : [])].join('\n');
}

/** From just before the first sign of trouble, and the end. */
function excerptOf(lines: string[], maxBytes: number): string[] {
  if (fitting(lines, maxBytes).length === lines.length) return lines.map(shortened);
  const first = lines.findIndex((line) => TROUBLE.test(line));
  const from = Math.max(0, first - 3);
  const head = fitting(lines.slice(from), maxBytes * (first < 0 ? 0.3 : 0.6));
  const room = maxBytes - bytesOf(head) - 10;
  const tail = fitting(lines.slice(from + head.length).reverse(), room).reverse();
  return from + head.length + tail.length < lines.length ? [...head, '...', ...tail] : [...head, ...tail];
}
