/** For what has no limit of its own: a user's code, and a push. */
export const DEFAULT_TIMEOUT_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Time ran out. The work was told to stop, but may still take effect. */
export class OverdueError extends Error {
  override readonly name = 'OverdueError';
}

/** The keys of the actions whose overdue work has not ended. Nothing more is done for them beside it. */
const overdue = new Set<string>();

/**
 * Stops waiting even for work that ignores its signal. If the host stops, the work is told, and still waited for
 * unless it `mayAbandon`.
 */
export function withDeadline<T>(
  timeoutMs: number,
  { key, signal, mayAbandon }: { signal: AbortSignal; key?: string; mayAbandon?: boolean },
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    if (key && overdue.has(key)) throw new OverdueError('An earlier attempt is still running in this process');
    const deadline = new AbortController();
    const timer = setTimeout(
      () => {
        if (key) overdue.add(key);
        deadline.abort(new OverdueError(`It gave no answer in ${timeoutMs / 1000} s`));
        reject(deadline.signal.reason);
      },
      Math.min(timeoutMs, LONGEST_TIMER_MS),
    );
    const abandon = () => reject(signal.reason);
    if (mayAbandon) signal.addEventListener('abort', abandon);
    Promise.resolve(AbortSignal.any([signal, deadline.signal]))
      .then(work)
      .finally(() => {
        clearTimeout(timer);
        signal.removeEventListener('abort', abandon);
        if (key && deadline.signal.aborted) overdue.delete(key);
      })
      .then(resolve, reject);
  });
}
