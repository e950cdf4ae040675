/** Longer than it takes a lost attempt to time out and be scheduled again. */
const REJOIN_MS = 60_000;

/** The reason for an abort after which the same work will be asked for again. */
export class AttemptLost extends Error {
  override readonly name = 'AbortError';

  constructor() {
    super('The attempt was given up.');
  }
}

/** Work that several callers wait for. It ends when the last of them leaves, unless that one's attempt was lost. */
export class Joinable<T> {
  readonly result: Promise<T>;
  private readonly controller = new AbortController();
  private waiting = 0;
  private deadline: NodeJS.Timeout | undefined;

  constructor(work: (signal: AbortSignal) => Promise<T>) {
    this.result = work(this.controller.signal);
    // Nobody may be waiting when it fails.
    this.result.catch(() => {});
  }

  get isStopped(): boolean {
    return this.controller.signal.aborted;
  }

  /** The caller whose abort ends the work also waits for that end, so that nothing of it outlives them. */
  async join(signal: AbortSignal): Promise<T> {
    clearTimeout(this.deadline);
    this.waiting++;
    let leave = () => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    if (signal.aborted) leave();
    signal.addEventListener('abort', leave, { once: true });
    await Promise.race([Promise.allSettled([this.result]), left]);
    signal.removeEventListener('abort', leave);
    this.waiting--;
    if (!signal.aborted) return this.result;
    if (this.waiting > 0) throw signal.reason;
    if (signal.reason instanceof AttemptLost) this.deadline = setTimeout(() => this.stop(), REJOIN_MS).unref();
    else await this.stop();
    throw signal.reason;
  }

  async stop(reason?: unknown): Promise<void> {
    clearTimeout(this.deadline);
    this.controller.abort(reason);
    await Promise.allSettled([this.result]);
  }
}
