// An action as its workflow knows it, from the offer through the decision to the result.

import type { RunRef } from './run-state.ts';

export const actionStatuses = [
  'requested',
  'approved',
  'rejected',
  'revised',
  'executing',
  'done',
  'failed',
  'unknown',
  'undone',
] as const;

export type ActionStatus = (typeof actionStatuses)[number];

/** A stored preview, ready to be put to a person. */
export interface Offer {
  kind: string;
  title: string;
  digest: string;
  /** What it is about. Two actions of one kind and subject ask for the same thing. */
  subject: string;
  /** Why it cannot be done at all. */
  impossible?: string;
}

export interface Action extends Omit<Offer, 'impossible'> {
  /** Never given to other content. */
  id: string;
  status: ActionStatus;
  /** The stored `Proposal`, from which it is offered again if the world moves. */
  proposal: string;
  epoch: number;
  requestedAt: string;
  decision?: { decision: Decision; by: string; note: string; at: string } & Revision;
  /** Those that count, where the run has approvers. */
  signatures?: Signature[];
  receipt?: Receipt;
  outcome?: string;
  /** It failed only because events overtook it. */
  stale?: true;
  undoRefused?: string;
}

export type Decision = 'approve' | 'reject' | 'revise';

export const MAX_NOTE_CHARS = 4000;

/** In each of a revision's lists. */
export const MAX_GLOBS = 100;

/** What a revision of a branch can ask for beside its note. None of it takes a model. */
export interface Revision {
  /** Globs: keep only the changes to these files, or all but those. */
  only?: string[];
  except?: string[];
  /** Put the change on the commit at which the launch's branch now stands. */
  rebase?: boolean;
}

/** A `decide` signal as it was understood, valid or not. */
export interface DecisionRecord {
  action: string;
  digest: string;
  decision: string;
  by: string;
  note: string;
  at: string;
  ticket?: string;
  refused?: string;
}

/** A decision with the SSH signature that came with it, not yet verified. */
export interface SignedDecision extends Revision {
  action: string;
  digest: string;
  decision: Decision;
  note: string;
  signature: string;
}

/** A signature that has been verified. */
export interface Signature {
  /** The person's name in the list of approvers. */
  by: string;
  /** Its fingerprint. */
  key: string;
  decision: Decision;
  note: string;
  at: string;
}

export interface Receipt {
  /** What happened, in a sentence. */
  message: string;
  /** What later actions and an undo need to know. */
  data: Record<string, string>;
}

export type ActionResult =
  { status: 'done'; receipt: Receipt } | { status: 'stale' | 'failed' | 'unknown'; reason: string };

/** A rate limit is in the way of an action until then. `mayBeDone` if an earlier attempt has yet to be looked up. */
export interface Postponed {
  status: 'postponed';
  reason: string;
  untilMs: number;
  mayBeDone: boolean;
}

/** A person approves once, whichever of their keys they use. Until the action is decided they may still turn it down. */
export function whyDoubled({ id, signatures = [] }: Action, { by, decision }: Signature): string | undefined {
  const hasSigned = signatures.some((earlier) => earlier.by === by && earlier.decision === decision);
  return hasSigned ? `${by} has already approved ${id}. It waits for someone else.` : undefined;
}

export function idempotencyKey({ nonce }: RunRef, { id, digest }: Action): string {
  return `${nonce}-${id}-${digest.slice(0, 16)}`;
}
