import { sum } from '../../contracts/collections.ts';
import type { BudgetAdvice } from '../../contracts/estimate.ts';
import { NOTHING, type Spend } from '../../contracts/protocol/spending.ts';
import { estimate } from '../../launch/estimate.ts';
import { roundUp } from '../../reports/estimate.ts';
import { membersOf } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import type { Viewer } from './viewer.ts';

/** An agent is lent room for more than its next call. */
const CALLS_OF_ROOM = 1.5;

/** Takes the greater of the estimate and the run's own pace so far, and adds room for the worst case of a call. */
export async function adviseBudget(viewer: Viewer): Promise<BudgetAdvice> {
  const { session, manifest, kind } = viewer;
  const [state, phases, members] = await Promise.all([
    viewer.state(),
    viewer.phases(),
    membersOf(session.store, manifest),
  ]);
  const { spent } = state;
  const { most } =
    (kind.launch.estimate ?? kind.launch.estimateWhole) ? await estimate(session, manifest) : { most: undefined };
  const [planned, done] = [sum(phases, ({ total }) => total), sum(phases, (phase) => phase.done)];
  const growth = Math.max(2, planned / Math.max(1, done));
  const states = [state, ...(await Promise.all(members.map((member) => readState(session.store, member))))];
  const calls = states.flatMap(({ batches, cursor }) => [
    ...batches.map(({ firstCall }) => firstCall),
    ...(cursor?.parked ?? []).map(({ needs = NOTHING }) => needs),
  ]);
  const enoughOf = (measure: keyof Spend) => {
    const largestCall = calls.reduce((largest, call) => Math.max(largest, call[measure]), 0);
    const expected = Math.max(spent[measure] + (most?.[measure] ?? 0), spent[measure] * growth);
    return roundUp(expected + CALLS_OF_ROOM * largestCall);
  };
  return { spent, enough: { tokens: enoughOf('tokens'), usd: enoughOf('usd') } };
}
