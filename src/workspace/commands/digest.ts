import type { CommandResult } from '../../contracts/changes.ts';
import { counted } from '../../contracts/collections.ts';
import { shortHash } from '../../store/artifacts.ts';
import { type SortedLines, sortLines } from './failures.ts';
import { ranNoTests } from './no-tests.ts';
import { steadyLines } from './steady.ts';

const MAX_DIGEST_BYTES = 2900;
const MAX_NAMES_BYTES = 900;
const MIN_FAILURE_BYTES = 600;
const MIN_ASIDE_BYTES = 900;
const MAX_LINE_LENGTH = 240;
const FAILURES_WITHOUT_A_LIST = 3;
const TROUBLE = /error|fail|exception|panic|fatal|cannot|not found|denied|^\S+:\d+/i;

/** A failure in few words. The same failure gives the same text and fingerprint, whenever and wherever it happens. */
export function digestOf(result: CommandResult): { text: string; fingerprint: string } {
  const lines = steadyLines(result.output);
  const sorted = sortLines(lines);
  const heading = headingOf(result);
  const shown = summaryOf(heading, sorted);
  const seen = new Set(shown);
  const leftOut = lines.filter((line) => !seen.has(shortened(line)) && !seen.has(shortened(line.trim()))).length;
  if (leftOut > 0) shown.push(`[${counted(leftOut, 'more line')} left out]`);
  const { failures, asides } = sorted;
  const telling = failures.length === 0 ? asides : asides.filter((line) => TROUBLE.test(line));
  // Sorted, since tests that run at once finish in any order.
  const normalizeLine = [...new Set([...failures.map((failure) => failure.join('\n')), ...telling])].sort();
  return { text: shown.join('\n'), fingerprint: shortHash([heading, normalizeLine]) };
}

function headingOf(result: CommandResult): string {
  const { status, exitCode } = result;
  if (status === 'timed_out') return 'The command timed out. Something hangs, or keeps the process alive.';
  if (status === 'not_run') return 'The command could not be run.';
  const ending = exitCode === null ? 'was ended by a signal' : `failed with exit status ${exitCode}`;
  return `The command ${status === 'passed' ? 'passed' : ending}${ranNoTests(result) ? ', and ran no tests' : ''}.`;
}

function summaryOf(heading: string, { failures, asides, totals }: SortedLines): string[] {
  const shown = [heading];
  const room = () => MAX_DIGEST_BYTES - bytesOf(shown);
  const names = failures.flatMap((failure) => failure.slice(0, 1));
  const isCrowded = names.length > FAILURES_WITHOUT_A_LIST && failures.some((failure) => failure.length > 1);
  if (isCrowded && bytesOf(failures.flat()) > room()) shown.push(...fitting(names, MAX_NAMES_BYTES), '');
  // A file that fails to load is explained outside its own report.
  const context = failures.length === 0 || asides.some((line) => TROUBLE.test(line)) ? asides : [];
  const reserved = Math.min(bytesOf(context), MIN_ASIDE_BYTES);
  const share = Math.max(MIN_FAILURE_BYTES, (room() - reserved) / failures.length);
  for (const failure of failures) shown.push(...fitting(failure, Math.min(share, room() - reserved)));
  shown.push(...excerptOf(context, room()));
  return [...shown, ...fitting(totals, room())];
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

function fitting(lines: string[], maxBytes: number): string[] {
  const kept: string[] = [];
  let room = maxBytes;
  for (const line of lines) {
    room -= Buffer.byteLength(shortened(line)) + 1;
    if (room < 0) break;
    kept.push(shortened(line));
  }
  return kept;
}

function shortened(line: string): string {
  return line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()}…` : line;
}

function bytesOf(lines: string[]): number {
  return Buffer.byteLength(lines.join('\n'));
}
