import { CancellationScope, condition, isCancellation, scheduleActivity } from '@temporalio/workflow';
import {
  type AgentCall,
  type AgentOutcome,
  type AgentSlot,
  type Batch,
  type Budget,
  type Cursor,
  minus,
  NOTHING,
  plus,
} from '../contracts/protocol.ts';
import { describeFailure, ONE_ATTEMPT, persist } from './activities.ts';
import { BudgetPool } from './budget.ts';
import type { Run } from './run.ts';
import { Setbacks } from './setbacks.ts';

/** How many units that the budget cannot start are passed over in search of one that it can. */
const MAX_PASSED_OVER = 16;

/** Keeps as many agents of one batch at work as concurrency, budget and the length of history allow. */
export class AgentPool {
  private readonly active = new Set<number>();
  private readonly pool: BudgetPool;
  private readonly setbacks: Setbacks;
  private changed = false;
  private delay: string | undefined;

  constructor(
    private readonly run: Run,
    private readonly batch: Batch,
    private readonly cursor: Cursor,
  ) {
    this.pool = new BudgetPool(run.state);
    this.setbacks = new Setbacks(run.state);
  }

  async drain(): Promise<void> {
    const { run, cursor, batch } = this;
    try {
      while (cursor.done < batch.count) {
        this.fill();
        this.pulse();
        if (this.active.size > 0) await this.nextChange();
        else if (run.state.pause) await run.waitWhilePaused();
        else await run.continueAsNew();
      }
    } finally {
      // Also when cancelled: the report is written only after the last agent has stopped.
      await CancellationScope.nonCancellable(() => condition(() => this.active.size === 0));
    }
    this.pulse();
  }

  private async nextChange(): Promise<void> {
    await condition(() => this.changed || this.run.hasNews);
    this.changed = false;
    if (this.run.hasNews) await this.run.publish();
  }

  private fill(): void {
    const { state } = this.run;
    while (!state.pause && !this.run.historyIsFull && this.active.size < state.limits.concurrency) {
      const slot = this.nextSlot();
      if (!slot) {
        if (this.active.size === 0)
          state.pause = this.pool.exhausted(this.cursor.parked[0]?.needs ?? this.batch.firstCall);
        return;
      }
      this.active.add(slot.index);
      void this.serve(slot).finally(() => {
        this.active.delete(slot.index);
        this.changed = true;
      });
    }
  }

  /** Agents that have begun come first. */
  private nextSlot(): AgentSlot | undefined {
    const { cursor, pool, batch } = this;
    const ready = cursor.parked.findIndex((slot) => pool.affords(slot.needs ?? NOTHING));
    if (ready >= 0) return cursor.parked.splice(ready, 1)[0];
    if (cursor.next === batch.count) return undefined;

    // `firstCall` is the largest of the batch. With no one else to wait for, only the agent can tell if it is smaller.
    const isWorthTrying =
      this.active.size === 0 &&
      cursor.parked.length < MAX_PASSED_OVER &&
      cursor.parked.every((slot) => slot.charged.tokens === 0);
    if (!isWorthTrying && (cursor.parked.length > 0 || !pool.affords(batch.firstCall))) return undefined;
    return { index: cursor.next++, charged: NOTHING, failures: 0, waitedMs: 0 };
  }

  /** One attempt, and the wait after it. The agent then has ended or is parked. */
  private async serve(slot: AgentSlot): Promise<void> {
    const { state } = this.run;
    try {
      const lastTry = this.setbacks.isLastTry(slot);
      const outcome = await this.attempt(slot, lastTry);
      if (outcome.progressed) this.setbacks.noteProgress(slot);
      else if (lastTry && outcome.kind === 'ended') this.setbacks.noteExhausted();
      if (outcome.kind === 'ended') {
        this.cursor.done++;
        this.cursor.failed += Number(outcome.failed);
        state.findings += outcome.findings;
        return;
      }
      slot.needs = outcome.kind === 'needs' ? outcome.needs : slot.needs;
      if (outcome.kind === 'setback') {
        const next = this.setbacks.after(slot, outcome);
        if ('cause' in next) state.pause ??= next;
        else await this.wait(next.waitMs, outcome.message);
      }
      this.cursor.parked.push(slot);
    } catch (error) {
      if (!isCancellation(error)) throw error;
    }
  }

  /** A lost host repeats the attempt under the same lease, whose use the journal has kept count of. */
  private async attempt(slot: AgentSlot, lastTry: boolean): Promise<AgentOutcome> {
    const { run, nonce, epoch, phase, limits } = this.run.state;
    const { index, charged } = slot;
    const ceiling: Budget = this.pool.lend(index, charged, slot.needs ?? this.batch.firstCall);
    const call: AgentCall = {
      run,
      nonce,
      epoch,
      tasks: this.batch.tasks,
      index,
      ceiling,
      budget: { ...limits.budget },
      lastTry,
    };
    const options = { ...ONE_ATTEMPT, summary: `${phase} ${index + 1} of ${this.batch.count}` };
    const outcome = await persist(() => scheduleActivity<AgentOutcome>('runAgent', [call], options)).catch((error) => {
      if (isCancellation(error)) throw error;
      this.run.noteError(`An agent of the ${phase} phase could not be run: ${describeFailure(error)}`);
      const atWorst = plus(charged, this.pool.leaseOf(index));
      const unused = plus(slot.unused ?? NOTHING, this.pool.leaseOf(index));
      return { kind: 'ended', failed: true, findings: 0, charged: atWorst, unused, progressed: false } as const;
    });
    this.pool.settle(index, minus(outcome.charged, charged));
    const { unused = NOTHING }: AgentOutcome = outcome;
    this.run.state.unused = plus(this.run.state.unused ?? NOTHING, minus(unused, slot.unused ?? NOTHING));
    Object.assign(slot, { charged: outcome.charged, unused });
    return outcome;
  }

  private async wait(ms: number, reason: string): Promise<void> {
    this.delay = `Waiting to retry: ${reason}`;
    this.pulse();
    await condition(() => this.run.state.pause !== undefined, ms);
    this.delay = undefined;
  }

  private pulse(): void {
    const { batch, cursor, active, delay } = this;
    this.run.pulse({
      tasks: batch.tasks,
      total: batch.count,
      done: cursor.done,
      failed: cursor.failed,
      active: [...active],
      delay,
    });
  }
}
