import { CancellationScope } from '@temporalio/workflow';
import type { Postponed } from '../contracts/protocol/actions.ts';
import { type Action, type ActionResult, type ActionStatus, idempotencyKey } from '../contracts/protocol/actions.ts';
import type { Position } from '../contracts/protocol/run-state.ts';
import { onceOnHost, onHost, persist } from './activities.ts';
import type { Run } from './run.ts';

/**
 * The one way to a side effect. `propose` is an activity that stores proposals and returns their references. Each is
 * put to a person, and carried out if they approve. Returns how each ended.
 */
export async function seekApproval(
  run: Run,
  propose: (position: Position) => Promise<string[]>,
): Promise<ActionStatus[]> {
  const proposals = await run.step('approval', async (position) => {
    const refs = await propose(position);
    for (const proposal of refs) await request(run, proposal);
    return refs;
  });
  if (proposals.length === 0) return [];

  return run.step('approval', async () => {
    const own = () => run.state.actions.filter(({ proposal }) => proposals.includes(proposal));
    const approved = () => own().find(({ status }) => status === 'approved' || status === 'executing');
    const isPending = () => own().some(({ status }) => status === 'requested');
    while (approved() || isPending()) {
      await run.waitUntil('waiting', () => approved() !== undefined || !isPending());
      const action = approved();
      if (action) await carryOut(run, action);
    }
    return proposals.flatMap((proposal) => own().findLast((action) => action.proposal === proposal)?.status ?? []);
  });
}

/** The action is in the state before anyone hears of it, so no decision can come too early. */
export async function request(run: Run, proposal: string): Promise<void> {
  const { actions } = run.state;
  const { impossible, ...offer } = await onHost(run.state).offerAction(run.position, proposal);
  actions.push({
    id: `a${actions.length + 1}`,
    ...offer,
    proposal,
    epoch: run.state.epoch,
    requestedAt: new Date().toISOString(),
    ...(impossible ? { status: 'failed', outcome: impossible } : { status: 'requested' }),
  });
}

async function carryOut(run: Run, action: Action): Promise<void> {
  await run.waitWhilePaused();
  const outcome = await perform(run, action);
  // What was approved cannot be done as it was approved, so the person is asked again.
  if (outcome === 'stale') await request(run, action.proposal);
}

/** Carries an approved action out. A long rate limit is waited for at rest, where the run can be paused or cancelled. */
export async function perform(run: Run, action: Action): Promise<ActionResult['status']> {
  for (;;) {
    const performed = await attempt(run, action);
    if (performed.status !== 'postponed') return performed.status;
    await run.waitUntil('waiting', () => run.state.pause !== undefined, performed.untilMs);
    await run.waitWhilePaused();
  }
}

/** Shielded from cancellation: an effect that has begun is seen to its end, and recorded. */
function attempt(run: Run, action: Action) {
  return CancellationScope.nonCancellable(async () => {
    const wasBegun = action.status !== 'approved';
    action.status = 'executing';
    await run.publish();
    const [position, key] = [run.position, idempotencyKey(run.state, action)];
    const performed = await persist((hostsLost) =>
      onceOnHost(run.state).performAction(position, action, key, wasBegun || hostsLost > 0, true),
    );
    Object.assign(action, fieldsAfter(performed));
    await run.publish();
    return performed;
  });
}

function fieldsAfter(result: ActionResult | Postponed): Partial<Action> {
  if (result.status === 'done') return { ...result, outcome: result.receipt.message };
  const outcome = result.reason;
  if (result.status === 'stale') return { status: 'failed', outcome, stale: true };
  if (result.status === 'postponed') return { status: result.mayBeDone ? 'executing' : 'approved', outcome };
  return { status: result.status, outcome };
}

/** At the start of a new epoch: what could not be told then may be known by now. */
export async function settleUnknown(run: Run): Promise<void> {
  for (const action of run.state.actions) {
    if (action.status === 'unknown' || action.status === 'executing') await perform(run, action);
  }
}

/** A decision that comes after the end must not find its action still open. */
export function withdrawOpenActions(actions: Action[]): void {
  for (const action of actions) {
    if (action.status !== 'requested' && action.status !== 'approved') continue;
    Object.assign(action, { status: 'failed', outcome: 'The run ended first. Nothing was done.', stale: true });
  }
}
