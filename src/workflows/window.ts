import {
  CancellationScope,
  condition,
  isCancellation,
  patched,
  scheduleActivity,
  workflowInfo,
} from '@temporalio/workflow';
import type {
  AgentCall,
  AgentOutcome,
  AgentSlot,
  Batch,
  CARRIED,
  Cursor,
  Lane,
  LeasedAgent,
} from '../contracts/protocol/fan-out.ts';
import type { Spend } from '../contracts/protocol/spending.ts';
import { minus, NOTHING, plus } from '../contracts/protocol/spending.ts';
import { describeFailure, ONE_ATTEMPT, persist } from './activities.ts';
import { BudgetPool, SHORT_OF_A_LOAN } from './budget.ts';
import type { Pacing } from './lanes.ts';
import { Lanes } from './lanes.ts';
import { carriesAgents, type Run } from './run.ts';
import { Setbacks } from './setbacks.ts';

/** How many units that the budget cannot start are passed over in search of one that it can. */
const MAX_PASSED_OVER = 16;

/** Keeps as many agents of one fan-out at work as concurrency, budget and the length of history allow. */
export class AgentWindow {
  private readonly active = new Map<AgentSlot, Lane>();
  private readonly lanes: Lanes;
  private readonly budget: BudgetPool;
  private readonly setbacks: Setbacks;
  private changed = false;
  /** Whether a model has answered since the parked agents were last asked what they need. */
  private hasProgressed = false;
  /** Until an attempt has ended in this execution, continuing as new would get nowhere. */
  private hasSettled = false;
  private delay: string | undefined;

  constructor(
    private readonly run: Run,
    batch: Batch,
    cursor: Cursor,
    pacing?: Pacing,
  ) {
    this.lanes = new Lanes(run, batch, cursor, pacing, () => {
      this.changed = true;
    });
    this.budget = new BudgetPool(run.state);
    this.setbacks = new Setbacks(run.state);
  }

  async drain(): Promise<void> {
    const { run, lanes } = this;
    try {
      for (const lane of lanes.open) for (const agent of lane.cursor.carried?.splice(0) ?? []) this.start(lane, agent);
      while (lanes.open.length > 0 || lanes.isPlanning || lanes.wantsRefill) {
        this.fill();
        this.pulse();
        if (this.isBusy) await this.nextChange();
        else if (run.state.pause && !carriesAgents(run.state)) await run.waitWhilePaused();
        else await run.continueAsNew();
      }
    } finally {
      // Also when cancelled: the report is written only after the last agent has stopped.
      await CancellationScope.nonCancellable(() => condition(() => !this.isBusy));
    }
    this.pulse();
  }

  private get isBusy(): boolean {
    return this.active.size > 0 || this.lanes.isPlanning;
  }

  private get isClosing(): boolean {
    const { run } = this;
    return carriesAgents(run.state) || (run.historyIsFull && this.hasSettled && !run.state.pause);
  }

  private async nextChange(): Promise<void> {
    await condition(() => this.changed || this.run.hasNews);
    this.changed = false;
    if (this.run.hasNews) await this.run.publish();
  }

  private fill(): void {
    const { run, lanes, active } = this;
    const { state } = run;
    if (state.limits.concurrency === 0) state.pause ??= SHORT_OF_A_LOAN;
    // A campaign that has more to lend is asked for that first.
    const mayWindDown = !state.loan || state.loan.isLast;
    while (!state.pause && !run.historyIsFull && active.size < state.limits.concurrency) {
      lanes.planForArrivals();
      lanes.planRefill(active.size * 2 > state.limits.concurrency);
      const [lane, slot] = this.next() ?? [];
      if (lane && slot) this.start(lane, this.lend(lane, slot));
      else if (this.isBusy) return;
      else if (!this.forgetNeeds() && !(mayWindDown && lanes.windDown())) {
        const [{ batch, cursor } = lanes.main] = lanes.open;
        state.pause = this.budget.exhausted(cursor.parked[0]?.needs ?? batch.firstCall);
      }
    }
  }

  private lend(lane: Lane, slot: AgentSlot): LeasedAgent {
    const ceiling = this.budget.lend(slot, slot.needs ?? lane.batch.firstCall, this.lanes.leavesOf(lane));
    return { slot, ceiling, lease: this.budget.leaseOf(slot), lastTry: this.setbacks.isLastTry(slot) };
  }

  private start(lane: Lane, agent: LeasedAgent): void {
    this.budget.restore(agent.slot, agent.lease);
    this.active.set(agent.slot, lane);
    void this.serve(lane, agent).finally(() => {
      this.active.delete(agent.slot);
      this.changed = true;
    });
  }

  /** An agent's need follows the replies so far, and may have fallen since it was parked. False if none may have. */
  private forgetNeeds(): boolean {
    const parked = this.lanes.open.flatMap(({ cursor }) => cursor.parked);
    if (!this.hasProgressed || parked.length === 0 || !patched('close-leases')) return false;
    this.hasProgressed = false;
    for (const slot of parked) slot.needs = NOTHING;
    return true;
  }

  /** A lane that waits for budget holds the later ones back, for as long as an agent at work may hand some in. */
  private next(): [Lane, AgentSlot] | undefined {
    for (const lane of this.lanes.open) {
      const slot = this.nextSlot(lane);
      if (slot) return [lane, slot];
      if (this.isBusy && (lane.cursor.next < lane.batch.count || lane.cursor.parked.length > 0)) return undefined;
    }
    return undefined;
  }

  /** Agents that have begun come first. */
  private nextSlot(lane: Lane): AgentSlot | undefined {
    const { cursor, batch } = lane;
    const affords = (call: Spend) => this.budget.affords(call, this.lanes.leavesOf(lane));
    const ready = cursor.parked.findIndex((slot) => affords(slot.needs ?? NOTHING));
    if (ready >= 0) return cursor.parked.splice(ready, 1)[0];
    if (cursor.next === batch.count) return undefined;
    // `firstCall` is the largest of the batch. With no one else to wait for, only the agent can tell if it is smaller.
    const isWorthTrying =
      !this.isBusy &&
      cursor.parked.length < MAX_PASSED_OVER &&
      cursor.parked.every((slot) => slot.charged.tokens === 0);
    if (!isWorthTrying && (cursor.parked.length > 0 || !affords(batch.firstCall))) return undefined;
    return { index: cursor.next++, charged: NOTHING, failures: 0, waitedMs: 0 };
  }

  /** One attempt, and the wait after it. The agent then has ended, or is parked or carried. */
  private async serve(lane: Lane, agent: LeasedAgent): Promise<void> {
    const { state } = this.run;
    const { slot, lastTry } = agent;
    try {
      const outcome = await this.attempt(lane, agent);
      if (outcome.kind === 'carried') {
        lane.cursor.carried = [...(lane.cursor.carried ?? []), agent];
        return;
      }
      this.hasSettled = true;
      this.hasProgressed ||= outcome.progressed;
      if (outcome.progressed) this.setbacks.noteProgress(slot);
      else if (lastTry && outcome.kind === 'ended') this.setbacks.noteExhausted();
      if (outcome.kind === 'ended') return this.noteEnd(lane, outcome);
      slot.needs = outcome.kind === 'needs' ? outcome.needs : slot.needs;
      if (outcome.kind === 'setback') {
        const next = this.setbacks.after(slot, outcome);
        if ('cause' in next) state.pause ??= next;
        else await this.wait(next.waitMs, outcome.message);
      }
      lane.cursor.parked.push(slot);
    } catch (error) {
      if (!isCancellation(error)) throw error;
    }
  }

  private noteEnd(lane: Lane, outcome: Extract<AgentOutcome, { kind: 'ended' }>): void {
    const { state } = this.run;
    lane.cursor.done++;
    lane.cursor.failed += Number(outcome.failed);
    this.lanes.noteEnd(lane, outcome.failed);
    state.findings += outcome.findings;
    const pause = this.setbacks.afterEnd(outcome);
    if (pause) state.pause = pause;
    if (outcome.findings > 0) this.lanes.noteArrival();
  }

  /** A lost host repeats the attempt under the same lease, whose use the journal has kept count of. */
  private async attempt(lane: Lane, { slot, ceiling, lastTry }: LeasedAgent): Promise<AgentOutcome | typeof CARRIED> {
    const { run, nonce, epoch, limits } = this.run.state;
    const { phase, batch } = lane;
    const { index, charged } = slot;
    const call: AgentCall = {
      run,
      nonce,
      epoch,
      tasks: batch.tasks,
      index,
      ceiling,
      budget: { ...limits.budget },
      lastTry,
      execution: workflowInfo().runId,
    };
    const options = { ...ONE_ATTEMPT, summary: `${phase} ${index + 1} of ${batch.count}` };
    const schedule = (hostsLost: number) => {
      // The new host has yet to hear whether this execution is closing.
      if (hostsLost > 0 && this.isClosing) this.pulse();
      return scheduleActivity<AgentOutcome | typeof CARRIED>('runAgent', [call], options);
    };
    const outcome = await persist(schedule).catch((error) => {
      if (isCancellation(error)) throw error;
      this.run.noteError(`An agent of the ${phase} phase could not be run: ${describeFailure(error)}`);
      // Its journal cannot be read, so it may have used all that it was lent.
      const lease = this.budget.leaseOf(slot);
      const [atWorst, unused] = [plus(charged, lease), plus(slot.unused ?? NOTHING, lease)];
      return { kind: 'ended', failed: true, findings: 0, charged: atWorst, unused, progressed: false } as const;
    });
    if (outcome.kind === 'carried') return outcome;
    this.budget.settle(slot, minus(outcome.charged, charged));
    const { unused = NOTHING }: AgentOutcome = outcome;
    this.run.state.unused = plus(this.run.state.unused ?? NOTHING, minus(unused, slot.unused ?? NOTHING));
    Object.assign(slot, { charged: outcome.charged, unused });
    return outcome;
  }

  private async wait(ms: number, reason: string): Promise<void> {
    this.delay = `Waiting to retry: ${reason}`;
    this.pulse();
    await condition(() => this.run.state.pause !== undefined || carriesAgents(this.run.state), ms);
    this.delay = undefined;
  }

  private pulse(): void {
    const { lanes, active, delay } = this;
    const agents = [...active].map(([{ index }, lane]) => ({ index, lane }));
    this.run.pulse({
      tasks: lanes.main.batch.tasks,
      ...lanes.counts,
      active: agents.flatMap(({ index, lane }) => (lane === lanes.main ? index : [])),
      beside: agents.flatMap(({ index, lane }) => (lane === lanes.main ? [] : { tasks: lane.batch.tasks, index })),
      delay,
      closing: this.isClosing ? workflowInfo().runId : undefined,
    });
  }
}
