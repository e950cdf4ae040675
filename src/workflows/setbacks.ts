import type { AgentExit, AgentOutcome, AgentSlot } from '../contracts/protocol/fan-out.ts';
import type { Pause, RunState } from '../contracts/protocol/run-state.ts';

type Setback = Extract<AgentExit, { kind: 'setback' }>;

const MAX_TRIES = 5;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** How long an agent waits for a provider that has answered before: an outage should not cost a night's work. */
const PATIENCE_MS = 10 * 60_000;
/** One that never has is more likely set up wrongly, and someone is watching. */
const FIRST_PATIENCE_MS = { busy: 60_000, flaky: 30_000, unreachable: 1000 };
/** When so many agents in a row have run out of tries, the fault is the provider's and not their units'. */
const OUTAGE_AFTER = 8;
/** How many agents may end with a warning. Mismatches must come in a row, since one unit may be to blame. */
const PAUSE_AFTER = { mismatch: 4, flagged: 3 };
/** Once others have succeeded it takes more: failing agents end last, and are tried again together. */
const MISMATCHES_AFTER_A_SUCCESS = 20;

/** Decides what follows a failed call: a wait, or a pause of the whole run. */
export class Setbacks {
  private exhaustedInARow = 0;
  private readonly warnings = { mismatch: 0, flagged: 0 };

  constructor(private readonly state: RunState) {}

  isLastTry(slot: AgentSlot): boolean {
    return slot.failures >= MAX_TRIES - 1 && !this.isOutage;
  }

  noteProgress(slot: AgentSlot): void {
    Object.assign(slot, { failures: 0, waitedMs: 0 });
    this.state.answered = true;
    this.exhaustedInARow = 0;
  }

  noteExhausted(): void {
    this.exhaustedInARow++;
  }

  /** Notes how an agent ended. Gives a pause if the others would only end the same way. */
  afterEnd({ warning, failed, progressed }: Extract<AgentOutcome, { kind: 'ended' }>): Pause | undefined {
    if (progressed && !failed) this.state.hasSucceeded = true;
    if (warning?.kind !== 'mismatch') this.warnings.mismatch = 0;
    if (!warning || this.state.pause) return undefined;
    const mayBeTheUnit = warning.kind === 'mismatch' && this.state.hasSucceeded;
    const most = mayBeTheUnit ? MISMATCHES_AFTER_A_SUCCESS : PAUSE_AFTER[warning.kind];
    if (++this.warnings[warning.kind] < most) return undefined;
    this.warnings[warning.kind] = 0;
    const message = `${most} agents met the same fault. ${warning.message}`;
    return {
      cause: warning.kind === 'flagged' ? 'provider' : 'configuration',
      message: `${message} \`muster resume ${this.state.run}\` goes on with the other units.`,
    };
  }

  after(slot: AgentSlot, { failure, message, retryAfterMs, ...setback }: Setback): { waitMs: number } | Pause {
    const pause = (cause: Pause['cause']) => ({
      cause,
      message: `${message} Then \`muster resume ${this.state.run}\`.`,
    });
    if (failure === 'no_credit') return pause('credit');
    if (failure !== 'flaky' && failure !== 'busy' && failure !== 'unreachable') return pause('configuration');

    const backoffMs = Math.min(Math.max(slot.waitedMs, FIRST_WAIT_MS), LONGEST_WAIT_MS);
    const waitMs = Math.max(1, retryAfterMs ?? 0, backoffMs * (1 + Math.random() / 4));
    const patienceMs =
      setback.patienceMs ?? (this.state.answered || retryAfterMs ? PATIENCE_MS : FIRST_PATIENCE_MS[failure]);
    if (failure === 'flaky' && !this.isOutage) slot.failures++;
    else if (slot.waitedMs >= patienceMs || waitMs > Math.max(patienceMs, PATIENCE_MS)) {
      slot.waitedMs = 0;
      return pause(failure === 'unreachable' && !this.state.answered ? 'configuration' : 'provider');
    }
    slot.waitedMs += waitMs;
    return { waitMs: Math.round(waitMs) };
  }

  private get isOutage(): boolean {
    return this.exhaustedInARow >= OUTAGE_AFTER;
  }
}
