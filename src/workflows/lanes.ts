import { patched } from '@temporalio/workflow';
import type { Batch, Cursor, Lane, Refills } from '../contracts/protocol/fan-out.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import type { Position } from '../contracts/protocol/run-state.ts';
import type { Run } from './run.ts';
/** Work that is planned while a fan-out runs, and is served before that fan-out's own. */
export interface SidePlan {
  phase: string;
  plan(position: Position): Promise<Batch>;
  /** The share of the budget that its agents leave to others. */
  leaves: number;
}

export interface Pacing {
  leaves: number;
  /** Planned as agents bring findings. */
  onFindings?: SidePlan;
  /** Planned when all agents have started and more have ended, so that a slow one holds no other work back. */
  refill?: SidePlan;
  /** Planned one after the other once nothing more fits the budget. After the last, no share is kept back. */
  whenShort: SidePlan[];
}

/**
 * While other agents can start, planning waits for one more arrival for every so many agents that have ended, since it
 * reads the whole record.
 */
const AGENTS_AN_ARRIVAL = 20;

export function newCursor(): Cursor {
  return { next: 0, done: 0, failed: 0, parked: [] };
}

/** Has an activity plan a batch, and puts it on record before any agent starts, so that every journal can be found. */
export async function planBatch(run: Run, phase: string, plan: SidePlan['plan']): Promise<Batch> {
  const batch = await plan(run.position);
  if (batch.count === 0) return batch;
  run.state.batches.push({ ...batch, phase, epoch: run.state.epoch });
  await run.publish();
  return batch;
}

/** The batches of one fan-out: its own, and those that its pacing adds. */
export class Lanes {
  isPlanning = false;
  readonly main: Lane;

  constructor(
    private readonly run: Run,
    batch: Batch,
    cursor: Cursor,
    private readonly pacing: Pacing | undefined,
    private readonly onChange: () => void,
  ) {
    this.main = { phase: run.state.phase, batch, cursor, leaves: pacing?.leaves ?? 0 };
  }

  /** Those with agents left, in the order in which they are served. */
  get open(): Lane[] {
    return [...(this.main.cursor.beside ?? []), this.main].filter(isOpen);
  }

  leavesOf(lane: Lane): number {
    return this.hasWoundDown ? 0 : lane.leaves;
  }

  noteArrival(): void {
    const { cursor } = this.main;
    if (this.pacing?.onFindings) cursor.arrivals = (cursor.arrivals ?? 0) + 1;
  }

  noteEnd(lane: Lane, failed: boolean): void {
    if (!this.pacing?.refill) return;
    this.refills.ends++;
    if (lane === this.main) return;
    this.refills.done++;
    this.refills.failed += Number(failed);
  }

  get wantsRefill(): boolean {
    return (this.main.cursor.refills?.ends ?? 0) > 0;
  }

  /** While the window `isWellFilled`, it waits as planning for arrivals does. */
  planRefill(isWellFilled: boolean): void {
    const side = this.pacing?.refill;
    if (!side || this.isPlanning || !this.wantsRefill || !this.haveAllStarted) return;
    if (isWellFilled && this.refills.ends <= this.refills.done / AGENTS_AN_ARRIVAL) return;
    this.refills.ends = 0;
    void this.add(side);
  }

  /** Of the fan-out's own agents, with those that refills have brought and are expected to. */
  get counts(): Pick<Progress, 'total' | 'done' | 'failed'> {
    const { batch, cursor } = this.main;
    const { count = 0, done = 0, failed = 0, later = batch.later ?? 0 } = cursor.refills ?? {};
    return { total: batch.count + count + later, done: cursor.done + done, failed: cursor.failed + failed };
  }

  planForArrivals(): void {
    const { cursor } = this.main;
    const side = this.pacing?.onFindings;
    if (!side || this.isPlanning || !isOpen(this.main) || !cursor.arrivals) return;
    const isDue =
      cursor.arrivals > cursor.done / AGENTS_AN_ARRIVAL || (this.haveAllStarted && patched('verify-in-the-tail'));
    if (!isDue) return;
    cursor.arrivals = 0;
    void this.add(side);
  }

  /** Takes the next step for a budget that has run short. False if none is left, and the run must pause. */
  windDown(): boolean {
    const { cursor } = this.main;
    if (!this.pacing) return false;
    if (this.hasWoundDown) {
      cursor.shortages = 0;
      return false;
    }
    const side = this.pacing.whenShort[cursor.shortages ?? 0];
    cursor.shortages = (cursor.shortages ?? 0) + 1;
    if (side) void this.add(side);
    return true;
  }

  private get haveAllStarted(): boolean {
    return this.open.every(({ batch, cursor }) => cursor.next === batch.count);
  }

  private get refills(): Refills {
    this.main.cursor.refills ??= { ends: 0, count: 0, done: 0, failed: 0 };
    return this.main.cursor.refills;
  }

  private get hasWoundDown(): boolean {
    return (this.main.cursor.shortages ?? 0) > (this.pacing?.whenShort.length ?? 0);
  }

  private async add({ phase, plan, leaves }: SidePlan): Promise<void> {
    const { cursor } = this.main;
    this.isPlanning = true;
    // The phases that follow plan the same work again, and report the failure if it lasts.
    const batch = await planBatch(this.run, phase, plan).catch(() => undefined);
    if (batch) {
      cursor.beside = [...(cursor.beside ?? []), { phase, batch, cursor: newCursor(), leaves }].filter(isOpen);
      if (this.pacing?.refill) {
        this.refills.count += batch.count;
        this.refills.later = batch.later;
      }
    }
    this.isPlanning = false;
    this.onChange();
  }
}

function isOpen({ batch, cursor }: Lane): boolean {
  return cursor.done < batch.count;
}
