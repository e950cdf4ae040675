import { setTimeout as sleep } from 'node:timers/promises';
import { RateLimited } from './errors.ts';

const HOUR_MS = 3_600_000;

/** How fast a forge lets one account write. */
export interface WriteLimits {
  gapMs: number;
  perHour: number;
}

export interface Patience {
  /** A limit that lasts beyond this time is thrown as `RateLimited`, and not waited for. */
  untilMs: number;
  signal: AbortSignal;
}

const paces = new Map<string, Pace>();

/** The requests of all runs in this process to one forge. */
export class Pace {
  private heldUntilMs = 0;
  /** When each write of the last hour ended, oldest first. */
  private writes: number[] = [];
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly label: string,
    private readonly limits: WriteLimits,
  ) {}

  static of(api: string, label: string, limits: WriteLimits): Pace {
    const pace = paces.get(api) ?? new Pace(label, limits);
    paces.set(api, pace);
    return pace;
  }

  /** No request goes out before then. A forge may ban a client that goes on while it is limited. */
  holdUntil(timeMs: number): void {
    this.heldUntilMs = Math.max(this.heldUntilMs, timeMs);
  }

  async read<T>(send: () => Promise<T>, patience: Patience): Promise<T> {
    await this.waitFor(() => this.heldUntilMs, patience);
    return send();
  }

  /** One at a time, in the order in which they came. */
  write<T>(send: () => Promise<T>, patience: Patience): Promise<T> {
    const { gapMs, perHour } = this.limits;
    const turn = this.queue.then(async () => {
      this.writes = this.writes.filter((timeMs) => timeMs > Date.now() - HOUR_MS);
      const [last = 0, first = 0] = [this.writes.at(-1), this.writes.at(-perHour)];
      await sleep(Math.max(0, last + gapMs - Date.now()), undefined, { signal: patience.signal });
      await this.waitFor(() => Math.max(this.heldUntilMs, first + HOUR_MS), patience);
      return send().finally(() => this.writes.push(Date.now()));
    });
    this.queue = turn.catch(() => {});
    return turn;
  }

  private async waitFor(timeMs: () => number, { untilMs, signal }: Patience): Promise<void> {
    while (timeMs() > Date.now()) {
      if (timeMs() > untilMs) throw new RateLimited(this.label, timeMs());
      await sleep(timeMs() - Date.now(), undefined, { signal });
    }
  }
}
