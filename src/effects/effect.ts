import type { z } from 'zod';
import type { Review } from '../contracts/actions.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Action, Receipt } from '../contracts/protocol/actions.ts';
import type { Kind } from '../kinds/kind.ts';
import type { Store } from '../store/store.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Where an effect takes place: on the machine from which the run was launched. */
export interface EffectContext {
  manifest: Manifest;
  kind: Kind;
  store: Store;
  workspace: Workspace;
  toolbox: Toolbox;
  env: NodeJS.ProcessEnv;
  /** The run's actions so far. */
  actions: readonly Action[];
  signal: AbortSignal;
}

export interface EffectAttempt extends EffectContext {
  /** The same for every attempt at one action, and for no other action. */
  key: string;
}

/** The world is no longer as it was when the action was approved, so nothing was done. */
interface Stale {
  stale: string;
}

/**
 * A side effect. Each function throws a `UsageError` to say that it did nothing, and why. Any other error means that
 * it may have done something.
 */
export interface Effect<Args = unknown, Plan = unknown> {
  kind: string;
  /** Present if the lead may ask for it. */
  tool?: { description: string; args: z.ZodRawShape };
  /** The kind of action that must have been done first. */
  buildsOn?: string;
  /** Says exactly what would happen, and changes nothing. */
  preview(args: Args, context: EffectContext): Promise<Review & { title: string; plan: Plan }>;
  apply(plan: Plan, attempt: EffectAttempt): Promise<Receipt | Stale>;
  /** Whether `apply` itself finds out, atomically, that an earlier attempt has done it. */
  repeatable?: true;
  /** For any other: whether an attempt that was never heard of again took effect. Without this, that stays unknown. */
  lookUp?(plan: Plan, attempt: EffectAttempt): Promise<Receipt | undefined>;
  /** Must be safe to repeat, and refuses where others have built on the effect. Returns what it did. */
  undo?(plan: Plan, receipt: Receipt, attempt: EffectAttempt): Promise<string>;
}

/** The receipts of the actions of a kind that have been done, in the last epoch that did one. A split has several. */
export function receiptsOf(actions: readonly Action[], kind: string): Receipt['data'][] {
  const done = actions.filter((action) => action.kind === kind && action.status === 'done');
  return done.flatMap(({ epoch, receipt }) => (receipt && epoch === done.at(-1)?.epoch ? [receipt.data] : []));
}

/** The latest, or the one for this branch. */
export function receiptOf(actions: readonly Action[], kind: string, branch?: string): Receipt['data'] | undefined {
  return receiptsOf(actions, kind).findLast((data) => branch === undefined || data.branch === branch);
}
