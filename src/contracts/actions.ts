import type { FileDiff } from './changes.ts';
import type { Action } from './protocol/actions.ts';
import type { ActionReport, Fix } from './report.ts';
import type { Ref } from './snapshot.ts';

/** A wish for a side effect: a tool's name and its arguments. By itself it does nothing. */
export interface Proposal<Args = unknown> {
  kind: string;
  args: Args;
  /** What it is about, so that a person is not asked the same thing twice. */
  subject: string;
}

/** What a person weighs. */
export interface Review {
  /** What became of each finding, where the change is to fix some. It is shown first. */
  fixes?: Fix[];
  /** What could make them say no, the gravest first. */
  warnings: string[];
  facts: [label: string, value: string][];
  /** Text that will be sent, as it will be sent. */
  text?: string;
  /** A stored `ReviewedFile[]`. */
  diff?: Ref;
  /** The stored `Changes` that the diff shows, for a patch. */
  changes?: Ref;
  /** The stored `Changes` that both start from, where that is not the snapshot. */
  base?: Ref;
}

/** One file of a diff, with secrets masked. */
export interface ReviewedFile extends FileDiff {
  risks: string[];
  /** No model had a hand in it. */
  byRule: boolean;
  /** The rules were learned from what models did to other files. */
  learned?: true;
}

/** All that will happen. Its SHA-256 is the action's digest, and the effect is given nothing else to act on. */
export interface Preview<Plan = unknown> extends Review {
  run: string;
  kind: string;
  title: string;
  plan: Plan;
}

/** The actions that reach beyond this machine. None can be asked for unless the launch allows it. */
export const outwardActions = ['push_branch', 'open_pull_request', 'create_issue'] as const;

export interface PendingAction
  extends Pick<Action, 'id' | 'digest' | 'kind' | 'status' | 'title' | 'requestedAt'>,
    Pick<ActionReport, 'signatures'> {
  run: string;
  /** The run's, where it has approvers. A signature covers it. */
  nonce?: string;
}

export interface ListedAction extends PendingAction {
  /** Its warnings. With any, it is left out of a decision on the whole list, unless that asks for it. */
  risks: string[];
  /** Stands for the whole list as it was. Absent if the list could not be stored. */
  token?: string;
}

/** What a decision on a whole list came to for one action. */
export interface ListedOutcome
  extends Pick<PendingAction, 'run' | 'id' | 'digest' | 'title' | 'signatures'>,
    Partial<Pick<Action, 'status' | 'outcome'>> {
  /** Only one that is `accepted` has a `status`, which is still `requested` if it needs more signatures. */
  result: 'accepted' | 'refused' | 'set_apart';
  /** Why it was refused. */
  reason?: string;
}

export interface ActionView
  extends PendingAction,
    Pick<Action, 'decision' | 'outcome'>,
    Omit<Review, 'diff' | 'changes' | 'base'> {
  files: ReviewedFile[];
}
