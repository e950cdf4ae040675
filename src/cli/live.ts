import { createLogUpdate } from 'log-update';
import type { Watching } from '../client/hosting/drive.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import { interruptSignal } from '../runtime/interrupt.ts';
import { progressLine, renderProgress } from '../terminal/progress.ts';
import { onSay, say, terminalStyleOf } from './output.ts';

const LOG_EVERY_MS = 5000;
/** For a setup whose line differs only in its time. */
const LOG_SILENCE_EVERY_MS = 30_000;
const QUIET_MS = 2000;

let interrupt: AbortSignal | undefined;

/** Shows progress while `work` goes on: redrawn in place on a terminal, as plain lines elsewhere. */
export async function live<T>(work: (watching: Watching) => Promise<T>, budgetTokens?: number): Promise<T> {
  const isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
  const draw = createLogUpdate(process.stderr, { showCursor: true });
  let phase = { name: '', since: 0 };
  let logged = { line: '', phase: '', output: '', at: 0 };

  function onProgress(progress: Progress): void {
    const now = Date.now();
    if (progress.phase !== phase.name) phase = { name: progress.phase, since: now };
    const elapsedMs = now - phase.since;
    if (isTerminal) draw(renderProgress(progress, { ...terminalStyleOf(process.stderr), elapsedMs, budgetTokens }));
    else log(progress, now);
  }

  function log(progress: Progress, now: number): void {
    const line = progressLine(progress);
    const { setup } = progress;
    const output = JSON.stringify(setup?.output) ?? '';
    const everyMs = setup && output === logged.output ? LOG_SILENCE_EVERY_MS : LOG_EVERY_MS;
    // Most phases with nothing to count are over before their line would be read.
    const isWorthSaying = progress.total > 0 || Math.max(now - phase.since, setup?.elapsedMs ?? 0) > QUIET_MS;
    const isDue = isWorthSaying && (progress.phase !== logged.phase || now - logged.at > everyMs);
    const saysNothingNew = line === logged.line || (line === progress.phase && progress.phase === logged.phase);
    if (!isDue || saysNothingNew) return;
    logged = { line, phase: progress.phase, output, at: now };
    say(line);
  }

  interrupt ??= interruptSignal();
  if (isTerminal) onSay(draw.clear);
  try {
    return await work({ onProgress, signal: interrupt });
  } finally {
    if (isTerminal) draw.clear();
    onSay(() => {});
  }
}
