import type { Signature } from './protocol/actions.ts';

/** Something that happened in a run. */
export interface Moment {
  at: string;
  kind: 'execution' | 'phase' | 'step' | 'agent' | 'retry' | 'signal' | 'status' | 'effect';
  text: string;
}

/** The first place where a replay parts from the record. */
export interface Mismatch {
  where: string;
  problem: string;
  /** Both sides as text, where there are two. */
  recorded?: string;
  replayed?: string;
}

/** How much `--agents` checked. */
export interface Checked {
  agents: number;
  requests: number;
  /** Finishing calls that were run again. The rest would need files that a bundle does not hold. */
  results: number;
  quotes: number;
  artifacts: number;
  /** Whether there was a report to compare with: a run that has not ended has one only in a bundle. */
  report: boolean;
}

export interface Replay {
  run: string;
  executions: number;
  events: number;
  timeline: Moment[];
  checked?: Checked;
  /** Where the run has approvers: the signatures that were verified. */
  signatures?: (Signature & { action: string })[];
  mismatch?: Mismatch;
}

/** What a bundle holds. */
export interface Exported {
  run: string;
  file: string;
  bytes: number;
  executions: number;
  agents: number;
  /** The files that it holds whole, because the run cites them. */
  citedFiles: string[];
  /** The files of which it holds what agents were shown. */
  shownFiles: string[];
  /** How many artifacts were left out because they are not masked. */
  withheld: number;
}
