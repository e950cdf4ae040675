import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  proxySinks,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { fieldsOf } from '../contracts/protocol/fields.ts';
import { type Notices, type ProgressUpdate, signals } from '../contracts/protocol/messages.ts';
import { MAX_CONCURRENCY, type Position, type RunState, usedBy } from '../contracts/protocol/run-state.ts';
import { activities } from './activities.ts';
import { decide } from './decisions.ts';
import { mayWork, takeLoan, tellParent } from './parent.ts';
import { checkSignatures } from './signatures.ts';

const MAX_TICKETS = 50;
const MAX_ERRORS = 20;

const { muster: notices } = proxySinks<{ muster: Notices }>();

/** A run, as its workflow holds it: the state, the signals that change it, and its publication. */
export class Run {
  /** Whether a signal has come since the state was last published. */
  hasNews: boolean;
  /** Set by each `resume`, for a workflow that passes it on. */
  wasResumed = false;
  private hasStepped = false;
  /** This epoch's steps that are no longer in the state. */
  readonly foldedSteps = new Map<string, unknown>();
  private readonly stepCounts = new Map<string, number>();

  constructor(readonly state: RunState) {
    // The last execution may have had signals that it did not publish.
    this.hasNews = state.tickets.length > 0;
    this.onSignal(signals.look, () => {});
    this.onSignal(signals.decide, (fields) => decide(state, fields));
    this.onSignal(signals.pause, () => {
      state.pause ??= { cause: 'person', message: `The run was paused. \`muster resume ${state.run}\` goes on.` };
    });
    this.onSignal(signals.resume, ({ budget, concurrency }) => {
      const { tokens, usd } = fieldsOf(budget);
      if (isPositive(tokens)) state.limits.budget.tokens = tokens;
      if (isPositive(usd)) state.limits.budget.usd = usd;
      if (isPositive(concurrency)) state.limits.concurrency = Math.min(Math.ceil(concurrency), MAX_CONCURRENCY);
      if (state.pause) Object.assign(state, { answered: false, hasSucceeded: undefined });
      state.pause = undefined;
      state.wakeAtMs &&= Date.now();
      this.wasResumed = true;
    });
    this.onSignal(signals.lend, ({ loan }) => takeLoan(state, loan));
    CancellationScope.current().cancelRequested.catch(() => notices.cancelled({ run: state.run, nonce: state.nonce }));
  }

  get position(): Position {
    const { run, nonce, epoch, limits, batches, folded, notes, actions } = this.state;
    return { run, nonce, epoch, limits, batches, folded, notes, actions };
  }

  get historyIsFull(): boolean {
    const { historyLength, continueAsNewSuggested } = workflowInfo();
    return historyLength >= this.state.limits.historyEvents || continueAsNewSuggested;
  }

  /**
   * Does something once in an epoch. Its result crosses continue-as-new, so it must be small, plain data. Steps are numbered
   * within their `series`, so one of a new series renumbers no other.
   */
  async step<T>(phase: string, work: (position: Position) => Promise<T>, series = phase): Promise<T> {
    const count = (this.stepCounts.get(series) ?? 0) + 1;
    this.stepCounts.set(series, count);
    const name = `${series} ${count}`;
    if (this.foldedSteps.has(name)) return this.foldedSteps.get(name) as T;
    if (name in this.state.steps) return this.state.steps[name] as T;

    this.state.phase = phase;
    // A run is not at rest while carried agents are at work.
    if (!carriesAgents(this.state)) await this.waitWhilePaused();
    // A run can take many steps without a fan-out or a wait, and its history grows with each.
    if (this.historyIsFull && this.hasStepped) await this.continueAsNew();
    if (this.hasNews) await this.publish();
    this.pulse();
    const result = await work(this.position);
    this.state.steps[name] = result ?? null;
    this.hasStepped = true;
    return result;
  }

  /** A step whose activity may store a note for the run's record. Returns whether it did. */
  note(phase: string, learn: (position: Position) => Promise<string | null>): Promise<boolean> {
    return this.step(phase, async (position) => {
      const note = await learn(position);
      if (note === null) return false;
      this.state.notes.push(note);
      await this.publish();
      return true;
    });
  }

  waitWhilePaused(): Promise<void> {
    return this.waitUntil('paused', () => !this.state.pause);
  }

  /**
   * A status other than `running` is published only while nothing else is under way, so a host may leave on seeing it.
   * With `wakeAtMs` the wait also ends then, on a durable timer, or at once when the run is resumed.
   */
  async waitUntil(status: 'paused' | 'waiting', isReady: () => boolean, wakeAtMs?: number): Promise<void> {
    const { state } = this;
    state.wakeAtMs = wakeAtMs;
    const leftMs = () => (state.wakeAtMs ?? Infinity) - Date.now();
    const isDue = () => isReady() || leftMs() <= 0;
    const isOver = () => isDue() && mayWork(state);
    while (!isOver()) {
      if (state.unchecked?.length) {
        await checkSignatures(state);
        if (isOver()) break;
      }
      state.status = status;
      await this.publish();
      const wasDue = isDue();
      if (state.parent && !this.hasNews && !isOver()) await tellParent(state, status, wasDue);
      const shouldWake = () => this.hasNews || (wasDue && isOver());
      await (wakeAtMs === undefined || wasDue ? condition(shouldWake) : condition(shouldWake, Math.max(1, leftMs())));
      if (this.historyIsFull && !isOver()) await this.continueAsNew();
    }
    state.wakeAtMs = undefined;
    if (state.status === 'running') return;
    state.status = 'running';
    await this.publish();
  }

  async publish(): Promise<void> {
    // A ticket is published only with the outcome of its signal.
    if (this.state.unchecked?.length) await checkSignatures(this.state);
    this.hasNews = false;
    this.state.revision++;
    // A copy, since a signal may change the state before an attempt is repeated.
    await activities.publish(JSON.parse(JSON.stringify(this.state)));
  }

  pulse(details: Partial<ProgressUpdate> = {}): void {
    const { run, nonce, phase, findings } = this.state;
    notices.pulse({
      run,
      nonce,
      phase,
      findings,
      ...usedBy(this.state),
      total: 0,
      done: 0,
      failed: 0,
      active: [],
      ...details,
    });
  }

  noteError(message: string): void {
    const { errors } = this.state;
    if (errors.length < MAX_ERRORS && !errors.includes(message)) errors.push(message);
  }

  continueAsNew(): Promise<never> {
    return continueAsNew(this.state);
  }

  /** Anyone who can reach the server can send anything, so a handler gets unknown fields and must not throw. */
  onSignal(name: string, handle: (fields: Record<string, unknown>) => void): void {
    setHandler(defineSignal<[unknown]>(name), (payload) => {
      const fields = fieldsOf(payload);
      handle(fields);
      if (this.state.parent && isPositive(fields.number)) this.state.heard = fields.number;
      if (typeof fields.ticket === 'string') {
        this.state.tickets = [...this.state.tickets, fields.ticket.slice(0, 64)].slice(-MAX_TICKETS);
      }
      this.hasNews = true;
    });
  }
}

export function carriesAgents({ cursor }: RunState): boolean {
  return [cursor, ...(cursor?.beside ?? []).map((lane) => lane.cursor)].some((each) => each?.carried?.length);
}

function isPositive(value: unknown): value is number {
  return typeof value === 'number' && value > 0 && Number.isFinite(value);
}
