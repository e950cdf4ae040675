import { proposeRequests } from '../agents/planning/requests.ts';
import type { Proposal } from '../contracts/actions.ts';
import type { Action, Position } from '../contracts/protocol.ts';
import { offer, perform, undo } from '../effects/perform.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { type ActivityContext, proposer } from './define.ts';
import type { Dependencies } from './open-runs.ts';

/** All but `proposeRequests` are scheduled on the host's own task queue. */
export function actionActivities({ env }: Dependencies) {
  // An attempt that has timed out may still have its request under way, which the retry's look-up would miss.
  const underWay = new Map<string, Promise<unknown>>();
  function afterEarlierAttempts<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = Promise.allSettled([underWay.get(key)]).then(work);
    underWay.set(key, result);
    return result.finally(() => underWay.get(key) === result && underWay.delete(key));
  }
  return {
    proposeRequests: proposer(proposeRequests),
    offerAction: async (context: ActivityContext, { actions }: Position, proposal: string) =>
      offer(await getJsonArtifact<Proposal>(context.store, proposal), { ...context, env, actions }),
    performAction: (context: ActivityContext, { actions }: Position, action: Action, key: string, wasBegun?: boolean) =>
      afterEarlierAttempts(key, () => perform(action, { ...context, env, actions, key }, wasBegun)),
    undoAction: (context: ActivityContext, { actions }: Position, action: Action, key: string) =>
      undo(action, { ...context, env, actions, key }),
  };
}
