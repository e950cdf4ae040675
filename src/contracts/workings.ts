import type { ReviewedFile } from './actions.ts';
import type { Page } from './browsing.ts';
import type { Delta } from './migration.ts';
import type { FileCoverage, Fix, Tests } from './report.ts';
import type { Ref } from './snapshot.ts';

/** How a run that changes code came to its result. */
export interface Workings {
  plan?: {
    /** The snapshot's paths, in the order in which they are begun. */
    units: string[][];
    waits: { files: string[]; on: string[] }[];
    /** What the planner said, and what code corrected or set aside. */
    remarks: string[];
    /** The stored playbook that was written for a goal. */
    saved?: Ref;
  };
  /** Each final test, by the tree that it ran on, which is also the `subject` of an action that offers that tree. */
  tests: Record<Ref, Tests>;
  /** The last try at each finding, by the finding's id. */
  proofs: Record<string, ProofRecord>;
}

export interface ProofRecord {
  /** How its test fails on the untouched source. Absent if no test shows the flaw. */
  failure?: string;
  verdict?: { verdict: string; reason: string };
  agents: string[];
  /** The stored `Changes` that it started from, and its edits to those. */
  base: Ref;
  edits: Delta;
}

export interface PlanView {
  goal?: string;
  remarks: string[];
  /** In YAML, where it was written for a goal. */
  playbook?: string;
  /** `after` has the numbers of the units that one waits for. */
  units: Page<{ number: number; files: FileCoverage[]; after: number[] }>;
}

export interface ProofView extends Fix, Pick<ProofRecord, 'failure' | 'verdict' | 'agents'> {
  /** Its test and its patch. */
  files: ReviewedFile[];
}
