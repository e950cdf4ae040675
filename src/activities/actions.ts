import { isDeepStrictEqual } from 'node:util';
import { proposeRequests } from '../agents/planning/requests.ts';
import type { Preview, Proposal } from '../contracts/actions.ts';
import {
  type Action,
  type ActionResult,
  idempotencyKey,
  type Postponed,
  type SignedDecision,
} from '../contracts/protocol/actions.ts';
import type { Position, RunRef } from '../contracts/protocol/run-state.ts';
import { offer, perform, undo, withoutWaiting } from '../effects/perform.ts';
import { recordSignature, type SignatureContext, whyNotApproved } from '../signatures/record.ts';
import { getJsonArtifact } from '../store/artifacts.ts';
import { runKey } from '../store/runs.ts';
import { getJson, unlessDamaged } from '../store/store.ts';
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
    checkSignature: (context: ActivityContext, _: RunRef, signed: SignedDecision) =>
      recordSignature({ ...context, env }, signed),
    performAction: (
      context: ActivityContext,
      { actions }: Position,
      action: Action,
      key: string,
      wasBegun?: boolean,
      canWait?: boolean,
    ) =>
      afterEarlierAttempts(key, async (): Promise<ActionResult | Postponed> => {
        const attempt = { ...context, env, actions, key };
        const refusal = await whyNotAllowed(attempt, action, key);
        if (refusal) return { status: 'failed', reason: `It was not carried out. ${refusal}` };
        const result = await perform(action, attempt, wasBegun);
        return canWait ? result : withoutWaiting(result);
      }),
    async undoAction(context: ActivityContext, { actions }: Position, action: Action, key: string) {
      const attempt = { ...context, env, actions, key };
      const refused = (await whyNotAllowed(attempt, action, key)) ?? (await whyNotDone(attempt, action, key));
      return refused ? { refused } : undo(action, attempt);
    },
  };
}

/** Whoever can reach Temporal can choose an activity's arguments, so with approvers only the manifest and the store count. */
async function whyNotAllowed(context: SignatureContext, action: Action, key: string): Promise<string | undefined> {
  const { manifest, store } = context;
  if (!manifest.approvers) return undefined;
  const unapproved = await whyNotApproved(context, action);
  if (unapproved) return unapproved;
  const { kind } = await getJsonArtifact<Preview>(store, action.digest);
  // Under another key, what was approved once would happen again.
  const isAsSigned = kind === action.kind && key === idempotencyKey(manifest, action);
  return isAsSigned ? undefined : `${action.id} is not the action that was signed.`;
}

/** An undo acts on what the receipt names, so that must be the effect's own. */
async function whyNotDone(
  { manifest, store }: SignatureContext,
  { id, receipt }: Action,
  key: string,
): Promise<string | undefined> {
  if (!manifest.approvers) return undefined;
  const outcome = await unlessDamaged(
    getJson<ActionResult>(store, runKey(manifest.run, `effects/${key}/outcome.json`)),
  );
  const isOwn = outcome?.status === 'done' && isDeepStrictEqual(outcome.receipt, receipt);
  return isOwn ? undefined : `The store has no such outcome of ${id}. Take it back by hand.`;
}
