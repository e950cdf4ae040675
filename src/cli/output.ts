import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { printableJson, printableLines, wrapMessage } from '../reports/text.ts';
import type { TerminalStyle } from '../terminal/screen.ts';
import { Exit } from './exit.ts';
import type { OutputFlags } from './options.ts';

const DRAIN_MS = 50;
const PATIENCE_MS = 2000;

export function terminalStyleOf(stream: NodeJS.WriteStream): TerminalStyle {
  const { NO_COLOR, FORCE_COLOR, TERM, COLUMNS } = process.env;
  const color = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : Boolean(stream.isTTY) && TERM !== 'dumb');
  return { color, width: stream.columns || Number(COLUMNS) || 100, isTerminal: stream.isTTY };
}

/** The result, on standard output. */
export function print(text: string): void {
  process.stdout.write(text);
}

export function printJson(value: unknown): void {
  print(printableJson(value, 2));
}

/** Prints a result as JSON or as text, whichever the flags ask for. */
export function present<T>(
  result: T,
  { json }: OutputFlags,
  render: (result: T, style: TerminalStyle) => string,
): number {
  if (json) printJson(result);
  else print(render(result, terminalStyleOf(process.stdout)));
  return Exit.complete;
}

let beforeSaying = () => {};

/** Anything but the result, on standard error. */
export function say(text: string): void {
  beforeSaying();
  const lines = printableLines(text).flatMap((line) => wrapMessage(line, process.stderr.columns || Infinity));
  process.stderr.write(`${lines.join('\n')}\n`);
}

/** Tells a person at a terminal what is going on, if work that shows no progress of its own takes a while. */
export async function withWaitNotice<T>(doing: string, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => process.stderr.isTTY && say(`${doing}...`), PATIENCE_MS);
  return work.finally(() => clearTimeout(timer));
}

/** Lets a live display get out of the way. */
export function onSay(clear: () => void): void {
  beforeSaying = clear;
}

/** Whether there is a person to ask. */
export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY) && !process.env.CI;
}

/** What was typed before an action was shown is no decision on it. Raw mode hands over half-typed lines too. */
export async function discardTypeAhead(): Promise<void> {
  process.stdin.setRawMode(true).resume();
  await sleep(DRAIN_MS);
  await nextTurn(); // On a busy machine the timer can fire before anything has been read.
  process.stdin.setRawMode(false).pause();
}

export async function ask(question: string): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the reader, and are no answer.
  const answer = new Promise<string | undefined>((resolve) =>
    reader.on('close', () => resolve(undefined)).question(question, resolve),
  );
  const text = await answer.finally(() => reader.close());
  if (text === undefined) process.stderr.write('\n');
  return text?.trim();
}
