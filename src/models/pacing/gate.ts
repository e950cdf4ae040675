import { ModelFailure } from '../failure.ts';
import { type CallStart, ConcurrencyLimit } from './concurrency-limit.ts';

// A server refuses quickly, but may send nothing until its answer is whole: so a short silence counts as taking the
// call. It is counted in ticks, which stretch when this process is too busy to read a refusal that has come.
const SILENT_TICKS = 4;
const TICK_MS = 20;

/** Admits the calls of every agent to one provider, in order, as fast as the provider takes them. */
export class Gate {
  private readonly limit = new ConcurrencyLimit(() => this.waiting.size > 0);
  private readonly waiting = new Set<() => void>();
  private admitted = 0;
  private started = 0;
  private inFlight = 0;
  private heldUntilMs = 0;
  private holdTimer?: NodeJS.Timeout;

  /** Resolves to the function that gives the place back. */
  enter(signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const admit = () => {
        signal.removeEventListener('abort', leave);
        resolve(this.takePlace());
      };
      const leave = () => {
        this.waiting.delete(admit);
        this.advance();
        reject(signal.reason);
      };
      signal.addEventListener('abort', leave, { once: true });
      this.waiting.add(admit);
      this.advance();
    });
  }

  /**
   * Runs a call and learns from how it goes. The call says when its request leaves. A refusal that `isExplained`, by
   * a limit on tokens or requests a minute, says nothing of how many calls the provider takes at once.
   */
  async watch<T>(call: (onSent: () => void) => Promise<T>, isExplained = () => false): Promise<T> {
    const start = { serial: ++this.started, otherCalls: this.inFlight++ };
    let timer: NodeJS.Timeout | undefined;
    try {
      const result = await call(() => {
        clearInterval(timer);
        timer = this.timeSilence();
      });
      this.limit.answered();
      return result;
    } catch (error) {
      if (error instanceof ModelFailure) this.failed(error, start, isExplained());
      throw error;
    } finally {
      clearInterval(timer);
      this.inFlight--;
    }
  }

  private timeSilence(): NodeJS.Timeout {
    let ticks = 0;
    const timer = setInterval(() => {
      if (++ticks < SILENT_TICKS) return;
      clearInterval(timer);
      this.limit.taken();
      this.advance();
    }, TICK_MS);
    return timer;
  }

  private failed({ kind, retryAfterMs = 0 }: ModelFailure, start: CallStart, isExplained: boolean): void {
    if (kind === 'busy' && !isExplained) this.limit.refused(start, retryAfterMs > 0);
    if (kind === 'busy' || kind === 'flaky') this.heldUntilMs = Math.max(this.heldUntilMs, Date.now() + retryAfterMs);
  }

  private takePlace(): () => void {
    let held = true;
    this.admitted++;
    return () => {
      if (held) this.admitted--;
      held = false;
      this.advance();
    };
  }

  private advance(): void {
    clearTimeout(this.holdTimer);
    const holdMs = this.heldUntilMs - Date.now();
    if (holdMs > 0) {
      if (this.waiting.size > 0) this.holdTimer = setTimeout(() => this.advance(), holdMs);
      return;
    }
    for (const admit of this.waiting) {
      if (this.admitted >= this.limit.value) break;
      this.waiting.delete(admit);
      admit();
    }
  }
}
