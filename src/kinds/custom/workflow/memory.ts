import { patched } from '@temporalio/workflow';
import type { Fold } from '../../../contracts/protocol/run-state.ts';
import { activitiesOf } from '../../../workflows/activities.ts';
import type { Run } from '../../../workflows/run.ts';
import type { customActivities } from '../activities.ts';
import type { Page, SubagentResult } from '../types.ts';

export const activities = activitiesOf<typeof customActivities>();

const STEPS_A_FOLD = 48;
const CALLS_A_READ = 200;
/** The series of the steps that store a call's results. No phase of a user's is named so. */
const RESULTS = ':results';

/**
 * Keeps what each call costs from growing with the number before it. Finished steps move from the state to the store,
 * and after continue-as-new they and their results come back in bulk.
 */
export class CallMemory {
  private hasLoaded = false;
  private calls = 0;
  private readonly ahead = new Map<string, SubagentResult<unknown>[]>();

  constructor(private readonly run: Run) {}

  /** False while a history from before this class is replayed. */
  get isOn(): boolean {
    return patched('call-memory');
  }

  /** To be called between the workflow's calls. */
  async tidy(): Promise<void> {
    const { run } = this;
    const { state } = run;
    if (!this.isOn) return;
    if (!this.hasLoaded && state.folded) {
      for (const [name, result] of await allPages((start) => activities.readFoldedSteps(run.position, start)))
        run.foldedSteps.set(name, result);
    }
    this.hasLoaded = true;
    const steps = Object.entries(state.steps);
    if (steps.length < STEPS_A_FOLD) return;
    const fold: Fold = { earlier: state.folded, epoch: state.epoch, steps: state.steps, batches: state.batches };
    const folded = await activities.keep({ run: state.run, nonce: state.nonce }, fold);
    for (const [name, result] of steps) run.foldedSteps.set(name, result);
    Object.assign(state, { folded, steps: {}, batches: [] });
  }

  async resultsOf(phase: string, kept: string[]): Promise<SubagentResult<unknown>[]> {
    const { run, ahead } = this;
    const { run: id, nonce } = run.state;
    const ref = await run.step(phase, () => activities.keepResults({ run: id, nonce }, kept), RESULTS);
    this.calls++;
    // Equal results have one reference. A read is due all the same, or one workflow task would run through every call.
    if (!ahead.has(ref) || this.calls % CALLS_A_READ === 0) {
      const later = Array.from({ length: CALLS_A_READ }, (_, index) => `${RESULTS} ${this.calls + 1 + index}`);
      const known = later.flatMap((name) => (run.foldedSteps.get(name) ?? run.state.steps[name] ?? []) as string);
      const refs = [...new Set([ref, ...known])];
      const lists = refs.map((): SubagentResult<unknown>[] => []);
      for (const { call, result } of await allPages((start) => activities.readKept({ run: id, nonce }, refs, start)))
        lists[call]?.push(result);
      ahead.clear();
      for (const [index, each] of refs.entries()) ahead.set(each, lists[index] ?? []);
    }
    // A copy, since two calls may have the same results, and a workflow may change what it is given.
    return JSON.parse(JSON.stringify(ahead.get(ref)));
  }
}

export async function allPages<T>(read: (start: number) => Promise<Page<T>>): Promise<T[]> {
  const pages: T[][] = [];
  for (let start: number | null = 0; start !== null; ) {
    const page: Page<T> = await read(start);
    pages.push(page.items);
    start = page.next;
  }
  return pages.flat();
}
