import type { Task, Work } from '../../../contracts/agent.ts';
import type { Evidence, Finding } from '../../../contracts/findings.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import { type Entry, entriesOf, type Ledger } from '../../../record/ledger.ts';
import type { MigratorTask, MigratorWork } from '../types.ts';

export interface FixerTask extends MigratorTask {
  role: 'fixer';
  stage: 'fix';
  /** With those of its quotes that stand in the tree that it starts from, and the others apart. */
  finding: Finding;
  gone: Evidence[];
  /** Set where an earlier fix has replaced the line that it is anchored at. */
  isOvertaken?: true;
  /** Counts the notes and rebases before it. Each puts all fixes to the proof again. */
  generation: number;
  /** The stored `Changes` on which its test must fail: the untouched source, with the test helpers of earlier fixes. */
  unfixed: Ref;
  /** Set where its kept edits are done, with no model, if they still hold. */
  isCarried?: true;
  /** Why those have no test. */
  keptProof?: Proof;
  /** A stored diff of an earlier patch that no longer applies. */
  conflict?: Ref;
  /** The way around its last patch that a verifier found. */
  objection?: string;
}

export interface FixerWork extends MigratorWork {
  proof?: Proof;
}

/** Either the test that fails without the patch and passes with it, or why there is none. */
export type Proof = { tests: string[]; failure: string } | { lacking: string };

export interface FixVerifierTask extends Task {
  role: 'fix-verifier';
  finding: Finding;
  /** Names the patch by its content, so that a verdict holds for as long as that does. */
  patch: string;
  /** Stored `Changes`, without the patch and with it. */
  before: Ref;
  after: Ref;
  proof: Proof;
}

export interface FixVerifierWork extends Work {
  verdict?: 'confirmed' | 'refuted' | 'unsure';
  /** Set where the test does not bring the flaw about. */
  doubtsTest?: true;
}

export type FixerEntry = Entry<FixerTask, FixerWork>;
export type FixVerifierEntry = Entry<FixVerifierTask, FixVerifierWork>;

export const fixersOf = (ledger: Ledger) => entriesOf<FixerTask, FixerWork>(ledger, 'fixer');
export const fixVerifiersOf = (ledger: Ledger) => entriesOf<FixVerifierTask, FixVerifierWork>(ledger, 'fix-verifier');
