import type { SignedDecision } from './protocol/actions.ts';

/** Who may decide a run's actions. It names no file, so it holds on any machine and in a bundle. */
export interface Approvers {
  /** How many people must approve. One is enough to reject or revise. */
  required: number;
  keys: ApproverKey[];
}

export interface ApproverKey {
  /** The same for all keys and names of one person. */
  person: string;
  /** As `ssh-keygen -l` prints it. */
  fingerprint: string;
  validAfter?: string;
  validBefore?: string;
}

/** All that a signature covers, beside the run. */
export type Statement = Omit<SignedDecision, 'signature'>;

export const MAX_APPROVER_KEYS = 1000;
/** What `ssh-keygen -n` is given, so that a signature made for git or a file is no decision. */
export const SIGNATURE_NAMESPACE = 'muster';
