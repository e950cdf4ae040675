const FIRST_LIMIT = 12;
/** Until the first refusal, each call that the server is at work on lets in this many more. */
const GROWTH_PER_TAKEN = 2;
/** Quick calls may never have overlapped at the server, so they prove less. */
const GROWTH_PER_ANSWER = 0.25;
/** The answers, or seconds, to wait before trying a higher limit. It doubles whenever the try is refused. */
const MIN_PATIENCE = 30;
const MAX_PATIENCE = 240;

/** How things stood when a call started. */
export interface CallStart {
  /** Its place among all the calls to the provider. */
  serial: number;
  otherCalls: number;
}

/** How many calls a provider takes at once, learnt from its refusals. It rises only while callers wait. */
export class ConcurrencyLimit {
  private level = FIRST_LIMIT;
  private wasNeverLowered = true;
  /** The size of the last rise; 0 after a fall. */
  private rise = 0;
  private patience = MIN_PATIENCE;
  private answers = 0;
  private changedAtMs = 0;
  private lastRefused?: CallStart;

  constructor(private readonly callersWait: () => boolean) {}

  get value(): number {
    return Math.floor(this.level);
  }

  /** A call has been out for longer than a refusal takes. */
  taken(): void {
    if (this.wasNeverLowered && this.callersWait()) this.level += GROWTH_PER_TAKEN;
  }

  answered(): void {
    if (!this.callersWait()) return;
    if (this.wasNeverLowered) this.level += GROWTH_PER_ANSWER;
    else this.probe();
  }

  refused(start: CallStart, toldToWait: boolean): void {
    // A full server refuses the next call too, so a lone refusal is chance. After a wait there is no next call to ask.
    const before = this.lastRefused;
    const repeated = before && Math.abs(start.serial - before.serial) === 1;
    this.lastRefused = start;
    if (!repeated && !(toldToWait && (this.wasNeverLowered || this.rise > 0))) return;
    const otherCalls = Math.min(start.otherCalls, repeated ? before.otherCalls : this.value);
    if (this.rise > 0) this.patience = this.rise === 1 ? Math.min(this.patience * 2, MAX_PATIENCE) : MIN_PATIENCE;
    this.wasNeverLowered = false;
    this.rise = 0;
    // Requests overtake each other, so one refusal may do no more than halve the limit.
    this.moveTo(Math.max(1, Math.min(this.value, otherCalls), this.value / 2));
  }

  /** Tries one more call at long intervals; while the rises hold for a round, each is twice the last. */
  private probe(): void {
    this.answers++;
    const seconds = (Date.now() - this.changedAtMs) / 1000;
    const due = this.rise > 0 ? this.answers >= this.value : Math.max(this.answers, seconds) >= this.patience;
    if (!due) return;
    this.rise = this.rise * 2 || 1;
    this.moveTo(this.value + this.rise);
  }

  private moveTo(level: number): void {
    this.level = level;
    this.answers = 0;
    this.changedAtMs = Date.now();
  }
}
