import { sum } from '../../contracts/collections.ts';
import type { Measure, Reading } from './rate-headers.ts';

const MINUTE_MS = 60_000;
/** The share of a limit that is left free, for wrong estimates and for others who use the key. */
const MARGIN = 0.05;
/** With less than this in use, rounding hides how fast a limit refills. */
const TELLING_SHARE = 0.2;
/** A reading may be stale or wrong, and only a call brings a new one. */
const MAX_WAIT_MS = 2 * MINUTE_MS;

export type Cost = Record<Measure, number>;

/** A call that was let through. */
export interface Admission {
  cost: Cost;
  /** Absent until its request has left. */
  sentAtMs?: number;
  endedAtMs?: number;
}

interface Bucket extends Pick<Reading, 'limit' | 'remaining'> {
  /** How long it takes to fill from empty. */
  periodMs: number;
}

/** Paces the calls to one model, in order, by the rate limits that its answers report. */
export class RateLimits {
  private readonly buckets = new Map<Measure, Bucket>();
  /** When the call that brought the buckets' reading left. */
  private readAtMs = 0;
  /** The calls that the reading may not wholly count. */
  private readonly admissions = new Set<Admission>();
  private readonly waiting = new Map<() => Cost, (admission: Admission) => void>();
  private lastPassMs = 0;
  private timer?: NodeJS.Timeout;

  /** Waits until the limits have room. The cost is asked for anew each time, since it follows from what is learnt. */
  take(costOf: () => Cost, signal: AbortSignal): Promise<Admission> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = () => {
        this.waiting.delete(costOf);
        this.advance();
        reject(signal.reason);
      };
      signal.addEventListener('abort', leave, { once: true });
      this.waiting.set(costOf, (admission) => {
        signal.removeEventListener('abort', leave);
        resolve(admission);
      });
      this.advance();
    });
  }

  /** Takes what the answer to this call says of the limits, unless that of a later call has come first. */
  read({ sentAtMs = 0 }: Admission, readings: Reading[]): void {
    if (readings.length === 0 || sentAtMs < this.readAtMs) return;
    this.readAtMs = sentAtMs;
    for (const { measure, limit, remaining, fullInMs } of readings) {
      const used = 1 - remaining / limit;
      const known = this.buckets.get(measure)?.periodMs ?? MINUTE_MS;
      const periodMs = fullInMs > 0 && used >= TELLING_SHARE ? fullInMs / used : known;
      this.buckets.set(measure, { limit, remaining, periodMs });
    }
    for (const admission of this.admissions)
      if ((admission.endedAtMs ?? Infinity) <= sentAtMs) this.admissions.delete(admission);
    this.advance();
  }

  end(admission: Admission): void {
    admission.endedAtMs = Date.now();
    if (this.buckets.size === 0 || admission.sentAtMs === undefined) this.admissions.delete(admission);
    this.advance();
  }

  private advance(): void {
    clearTimeout(this.timer);
    for (const [costOf, pass] of this.waiting) {
      const cost = costOf();
      const waitMs = Math.min(this.readyAtMs(cost), this.lastPassMs + MAX_WAIT_MS) - Date.now();
      if (waitMs > 0) {
        this.timer = setTimeout(() => this.advance(), Math.ceil(waitMs));
        return;
      }
      const admission = { cost };
      this.waiting.delete(costOf);
      this.admissions.add(admission);
      this.lastPassMs = Date.now();
      pass(admission);
    }
  }

  private readyAtMs(cost: Cost): number {
    const times = [...this.buckets].map(([measure, { limit, remaining, periodMs }]) => {
      // Output counts as it is made, and all else when the request arrives.
      const unread = [...this.admissions].filter(
        ({ sentAtMs = Infinity }) => measure === 'output-tokens' || sentAtMs > this.readAtMs,
      );
      const total = (admissions: Admission[]) => sum(admissions, (admission) => admission.cost[measure]);
      // A bucket fills no further than its limit, however long ago it was read.
      const inFlight = total(unread.filter(({ endedAtMs }) => endedAtMs === undefined));
      if (inFlight > 0 && inFlight + cost[measure] > limit) return Infinity;
      const lacking = total(unread) + Math.min(limit, cost[measure] + MARGIN * limit) - remaining;
      return this.readAtMs + (lacking / limit) * periodMs;
    });
    return Math.max(0, ...times);
  }
}
