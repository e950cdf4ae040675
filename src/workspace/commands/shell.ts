import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandResult, CommandStatus } from '../../contracts/changes.ts';
import { hasCode, UsageError } from '../../contracts/errors.ts';
import { ClippedOutput } from './clipped-output.ts';
import { type CommandLimits, watchLimits } from './limits.ts';

const MAX_OUTPUT_BYTES = 1024 * 1024;
export const MAX_REPORT_BYTES = 64 * 1024 * 1024;
const DRAIN_MS = 1000;
const CANNOT_RUN = [126, 127];

export const NEEDS_WSL =
  "A migration's commands need a POSIX shell, which Windows lacks. Run `wsl --install`, then install Muster and clone the repository inside WSL 2.";

export function requireShell(): void {
  if (process.platform === 'win32') throw new UsageError(NEEDS_WSL);
}

/** Prints the processes that descend from group `root` but have left it. */
const STRAYS = `ps -A -o pid= -o ppid= -o pgid= | awk -v root=$$ '
  { parent[$1] = $2; group[$1] = $3 }
  END { for (pid in parent) if (group[pid] != root)
    for (up = parent[pid]; up + 0 > 1 && (up in parent); up = parent[up]) if (group[up] == root) { print pid; break } }'`;

/**
 * Leaves a watcher on descriptor 3, and becomes the command. The host closes that descriptor to end everything,
 * and so does the host's death, however sudden.
 */
function launcher(killStrays: boolean): string {
  const strays = killStrays ? `PATH=$PATH:/usr/bin:/bin; kill -9 $(${STRAYS});` : '';
  return `(trap '' HUP INT TERM; read _ <&3; ${strays} kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-`;
}

/** A program that runs the rest of its arguments in confinement. */
export interface Wrapper {
  argv: string[];
  /** No process outlives it. */
  containsProcesses: boolean;
}

interface ShellOptions {
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
  wrapper?: Wrapper;
  limits?: CommandLimits;
  /** All that the command may write to, if that is more than `cwd`. */
  tree?: string;
  /** Is given both streams as they come. */
  onOutput?(chunk: Buffer): void;
}

/** The output is as the command wrote it, secrets included. No process of the command is left when this settles. */
export async function runShell(command: string, options: ShellOptions): Promise<CommandResult> {
  const { cwd, env, timeoutMs, signal, wrapper, limits, tree = cwd, onOutput } = options;
  requireShell();
  signal.throwIfAborted();
  const started = performance.now();
  // The command goes through standard input because one argument holds too few file names.
  const argv = [...(wrapper?.argv ?? []), '/bin/sh', '-c', 'eval "$(command -p cat)"', 'sh'];
  const child = spawn('/bin/sh', ['-c', launcher(!wrapper?.containsProcesses), 'sh', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  const [output, stdout] = [new ClippedOutput(MAX_OUTPUT_BYTES), new ClippedOutput(MAX_REPORT_BYTES)];
  child.stdout.on('data', (chunk) => output.add(chunk)).on('data', (chunk) => stdout.add(chunk));
  child.stderr.on('data', (chunk) => output.add(chunk));
  if (onOutput) for (const stream of [child.stdout, child.stderr]) stream.on('data', onOutput);
  // A command that cannot start reads nothing, and its status tells.
  child.stdin.on('error', () => {}).end(command);
  const closed = new Promise((resolve) => child.once('close', resolve));
  const exited = once(child, 'exit');

  const settled = new AbortController();
  const waiting = { signal: AbortSignal.any([signal, settled.signal]) };
  try {
    const overdue = sleep(timeoutMs, true, waiting).catch(() => false);
    const folders = [tree, ...(env.TMPDIR ? [env.TMPDIR] : [])];
    const watching = limits && child.pid ? [watchLimits(child.pid, folders, limits, waiting.signal)] : [];
    const cause = await Promise.race([exited.then(() => false), overdue, ...watching]);
    const [timedOut, overLimit] = [cause === true, typeof cause === 'string' ? cause : undefined];
    const durationMs = Math.round(performance.now() - started);
    child.stdio[3]?.destroy();
    // A process that got away may hold the pipes for ever.
    const drained = await Promise.race([closed.then(() => true), sleep(DRAIN_MS, false, { ref: false })]);
    if (!drained && child.pid) killGroup(child.pid);
    await exited;
    signal.throwIfAborted();
    const exitCode = timedOut || overLimit ? null : child.exitCode;
    const status = timedOut ? 'timed_out' : statusOf(exitCode);
    return { status, exitCode, output: output.text(), stdout: stdout.text(), durationMs, overLimit };
  } finally {
    settled.abort();
    for (const stream of child.stdio) stream?.destroy();
  }
}

function statusOf(exitCode: number | null): CommandStatus {
  if (exitCode === 0) return 'passed';
  return exitCode !== null && CANNOT_RUN.includes(exitCode) ? 'not_run' : 'failed';
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}
