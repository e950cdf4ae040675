import { ApplicationFailure, CancellationScope, ContinueAsNew, isCancellation } from '@temporalio/workflow';
import type { RunState, RunStatus } from '../contracts/protocol/run-state.ts';
import { activities, describeFailure, isBadInput } from './activities.ts';
import { settleUnknown, withdrawOpenActions } from './gate.ts';
import { tellParent } from './parent.ts';
import { Run } from './run.ts';

/**
 * Makes a workflow of a list of phases. After continue-as-new the list runs again from its top, and the steps that
 * have finished return what they returned before. However it ends, it ends with a report.
 */
export function definePhases(phases: (run: Run) => Promise<void>): (state: RunState) => Promise<RunStatus> {
  return async (state) => {
    const run = new Run(state);
    try {
      if (state.epoch > 1) await run.step('start', () => pickUp(run));
      await phases(run);
    } catch (error) {
      if (error instanceof ContinueAsNew) throw error;
      if (isCancellation(error)) {
        await conclude(run, 'cancelled');
        throw error;
      }
      run.noteError(describeFailure(error));
      if (isBadInput(error)) state.badInput = describeFailure(error);
      await conclude(run, 'failed');
      // Anything but a TemporalFailure would have the task retried for ever.
      throw ApplicationFailure.nonRetryable(describeFailure(error));
    }
    return conclude(run, 'complete');
  };
}

/** An epoch that was cut short never settled its leases, or maybe its effects. The store has the last word on both. */
async function pickUp(run: Run): Promise<void> {
  const { unused, ...spent } = await activities.countSpending(run.position);
  Object.assign(run.state, { spent, unused });
  await settleUnknown(run);
}

function conclude({ state }: Run, status: RunStatus): Promise<RunStatus> {
  withdrawOpenActions(state.actions);
  const final = { ...state, status, pause: undefined, revision: state.revision + 1 };
  return CancellationScope.nonCancellable(async () => {
    let outcome: RunStatus = 'failed';
    try {
      outcome = await activities.conclude(final);
      return outcome;
    } finally {
      if (state.parent) await tellParent(final, outcome);
    }
  });
}
