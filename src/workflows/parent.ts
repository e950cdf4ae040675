import { getExternalWorkflowHandle, isCancellation } from '@temporalio/workflow';
import type { Loan, Rest } from '../contracts/campaign.ts';
import { isRecord } from '../contracts/protocol/fields.ts';
import { signals } from '../contracts/protocol/messages.ts';
import { MAX_CONCURRENCY, type RunState, type RunStatus } from '../contracts/protocol/run-state.ts';

/** Whether a run may work: one of a campaign does so only on a loan. */
export function mayWork({ parent, loan }: RunState): boolean {
  return !parent || loan !== undefined;
}

/** A campaign lends only while it goes on itself, so a loan also lifts a pause. */
export function takeLoan(state: RunState, loan: unknown): void {
  if (!state.parent || !isLoan(loan)) return;
  state.loan = loan;
  state.limits = { ...state.limits, budget: loan.budget, concurrency: Math.min(loan.concurrency, MAX_CONCURRENCY) };
  state.pause = undefined;
}

/** Gives the loan back, and tells the campaign where the run stands. */
export async function tellParent(state: RunState, status: RunStatus, isReady = false): Promise<void> {
  const { parent, run, heard = 0, spent, unused, findings, actions, pause, wakeAtMs, following } = state;
  if (!parent) return;
  state.loan = undefined;
  const asked = actions.length;
  const waiting = actions.filter((action) => action.status === 'requested').length;
  const rest: Rest = {
    run,
    heard,
    status,
    spent,
    unused,
    findings,
    asked,
    waiting,
    pause,
    wakeAtMs,
    following,
    isReady,
  };
  // A campaign that has closed reads the store when it starts again.
  await getExternalWorkflowHandle(parent.run)
    .signal(signals.rest, rest)
    .catch((error) => {
      if (isCancellation(error)) throw error;
    });
}

function isLoan(value: unknown): value is Loan {
  return isRecord(value) && isRecord(value.ceiling) && isRecord(value.budget) && Number.isInteger(value.concurrency);
}
