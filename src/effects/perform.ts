import { setTimeout as sleep } from 'node:timers/promises';
import type { Preview, Proposal } from '../contracts/actions.ts';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { Action, ActionResult, Offer, Postponed } from '../contracts/protocol/actions.ts';
import { getJsonArtifact, putJsonArtifact } from '../store/artifacts.ts';
import { runKey } from '../store/runs.ts';
import { checksummed, getJson, unlessDamaged } from '../store/store.ts';
import { OverdueError } from '../tools/deadline.ts';
import type { Effect, EffectAttempt, EffectContext } from './effect.ts';
import { RateLimited } from './forges/errors.ts';
import { effectOf } from './index.ts';

/** How long a request that was under way when its host died may take to show in a look-up. */
const SETTLE_MS = 3000;
const MAX_ATTEMPTS = 20;

/** Stores exactly what a proposal would do. One that cannot be done is stored too, with the reason. */
export async function offer({ kind, args, subject }: Proposal, context: EffectContext): Promise<Offer> {
  const store = (preview: Omit<Preview, 'run' | 'kind'>) =>
    putJsonArtifact(context.store, { run: context.manifest.run, kind, ...preview });
  try {
    const preview = await (await effectOf(kind, context)).preview(args, context);
    return { kind, subject, title: preview.title, digest: await store(preview) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const digest = await store({ title: kind, plan: null, warnings: [error.message], facts: [] });
    return { kind, subject, title: kind, digest, impossible: error.message };
  }
}

/**
 * Carries an approved action out once, however often and wherever it is called. `wasBegun` is what the workflow knows of
 * earlier attempts, which holds even if the store has lost their records.
 */
export async function perform(
  action: Action,
  attempt: EffectAttempt,
  wasBegun = false,
): Promise<ActionResult | Postponed> {
  const { store, manifest, key } = attempt;
  const folder = runKey(manifest.run, `effects/${key}`);
  const damage: string[] = [];
  // A damaged outcome still shows that there was an attempt, so the effect is looked up and not simply made again.
  const recorded = await unlessDamaged(getJson<ActionResult>(store, `${folder}/outcome.json`), damage);
  if (recorded) return recorded;

  const { plan } = await getJsonArtifact<Preview>(store, action.digest);
  const outcome = await tryOnce(await effectOf(action.kind, attempt), plan, attempt, folder, wasBegun);
  // What is unknown now may be found out later.
  if (outcome.status === 'unknown' || outcome.status === 'postponed') return outcome;
  if (damage.length > 0) await store.remove(`${folder}/outcome.json`);
  return (await store.create(`${folder}/outcome.json`, checksummed(outcome))) ? outcome : perform(action, attempt);
}

async function tryOnce(
  effect: Effect,
  plan: unknown,
  attempt: EffectAttempt,
  folder: string,
  wasBegun = false,
): Promise<ActionResult | Postponed> {
  const { store, signal } = attempt;
  const names = await store.list(folder);
  const earlier = Math.max(names.length, ...names.map((name) => Number(/\d+$/.exec(name)?.[0] ?? 0)));
  const found =
    earlier > 0 || wasBegun ? await lookUp(effect, plan, attempt, 'Its host stopped in the middle of it') : undefined;
  if (found) return found;
  if (earlier >= MAX_ATTEMPTS) return { status: 'failed', reason: `It was cut short ${earlier} times.` };

  // The attempt is on record before it is made, so the next one knows to look first.
  const mark = `${folder}/attempt-${earlier + 1}`;
  if (!(await store.create(mark, new Date().toISOString()))) {
    return tryOnce(effect, plan, attempt, folder);
  }
  try {
    const result = await effect.apply(plan, attempt);
    return 'stale' in result ? { status: 'stale', reason: result.stale } : { status: 'done', receipt: result };
  } catch (error) {
    signal.throwIfAborted();
    const reason = messageOf(error);
    if (error instanceof RateLimited) {
      // It was no attempt, so the next has nothing to look up.
      await store.remove(mark);
      return postponed(error, false);
    }
    if (error instanceof UsageError) return { status: 'failed', reason };
    if (error instanceof OverdueError) return unknown(reason, 'it may yet take effect');
    return (await lookUp(effect, plan, attempt, reason)) ?? { status: 'failed', reason };
  }
}

/** Undefined if it is safe to take the effect as not done. */
async function lookUp(
  effect: Effect,
  plan: unknown,
  attempt: EffectAttempt,
  cause: string,
): Promise<ActionResult | Postponed | undefined> {
  if (effect.repeatable) return undefined;
  if (!effect.lookUp) return unknown(cause, 'it has no way to be looked up');
  try {
    let receipt = await effect.lookUp(plan, attempt);
    if (!receipt) {
      await sleep(SETTLE_MS);
      receipt = await effect.lookUp(plan, attempt);
    }
    return receipt && { status: 'done', receipt };
  } catch (error) {
    attempt.signal.throwIfAborted();
    if (error instanceof RateLimited) return postponed(error, true);
    return unknown(cause, `looking it up failed (${messageOf(error)})`);
  }
}

function postponed({ message: reason, untilMs }: RateLimited, mayBeDone: boolean): Postponed {
  return { status: 'postponed', reason, untilMs, mayBeDone };
}

/** For a workflow that a released version compiled, which cannot wait for a rate limit. */
export function withoutWaiting(result: ActionResult | Postponed): ActionResult {
  if (result.status !== 'postponed') return result;
  return result.mayBeDone
    ? unknown(result.reason, 'it could not be looked up')
    : { status: 'failed', reason: result.reason };
}

function unknown(cause: string, why: string): ActionResult {
  const advice = 'It has not been tried again: please check whether it happened.';
  return { status: 'unknown', reason: `${cause.replace(/\.$/, '')}, and ${why}. ${advice}` };
}

/** Compensates a done action. Undefined for one that left nothing to take back. */
export async function undo(
  action: Action,
  attempt: EffectAttempt,
): Promise<{ undone: string } | { refused: string } | undefined> {
  const effect = await effectOf(action.kind, attempt);
  if (!effect.undo || !action.receipt) return undefined;
  const { plan } = await getJsonArtifact<Preview>(attempt.store, action.digest);
  return effect.undo(plan, action.receipt, attempt).then(
    (undone) => ({ undone }),
    (error) => ({ refused: messageOf(error) }),
  );
}
