// What reaches a workflow or leaves it besides its state: signals, types of failure, and progress.

import type { RunRef } from './run-state.ts';
import type { Budget } from './spending.ts';

/** `look` changes nothing. It only has its ticket published, once the signals before it have had their effect. */
export const signals = {
  pause: 'pause',
  resume: 'resume',
  decide: 'decide',
  look: 'look',
  /** A campaign's: a `Loan` to a run, a run's `Rest`, and a decision that it is to pass on. */
  lend: 'lend',
  rest: 'rest',
  forward: 'forward',
} as const;

export interface ResumeSignal {
  ticket?: string;
  budget?: Budget;
  concurrency?: number;
}

/** The type of the failure with which an activity ends when its host stops or has died. */
export const HOST_LOST = 'HostLost';

/** The type of a failure that no retry can fix. */
export const PERMANENT = 'Unmendable';

/** The same, where the cause is in what the user gave. */
export const BAD_INPUT = 'BadInput';

/** What a run is doing now. */
export interface Progress {
  phase: string;
  /** Agents of this phase: in all, ended, and of those, failed. */
  total: number;
  done: number;
  failed: number;
  /** What each agent at work was given, in a few words. */
  active: string[];
  /** Reported so far, before merging and verification. */
  findings: number;
  tokens: number;
  usd?: number;
  /** Why nothing moves just now, such as a rate limit. */
  delay?: string;
  /** While a migration's `setup` runs: for how long it has, and its latest lines, masked. */
  setup?: { elapsedMs: number; output: string[] };
  /** A campaign's repositories that are at work, by name. */
  members?: string[];
}

/** Progress as the workflow knows it: it has the positions of its agents, not their names. */
export interface ProgressUpdate extends RunRef, Omit<Progress, 'active'> {
  tasks?: string;
  active: number[];
  /** The agents at work in other lanes. */
  beside?: { tasks: string; index: number }[];
  /** The id of an execution that would continue as new, if its agents were carried. */
  closing?: string;
}

/** What a workflow tells its worker without adding to its history. */
export type Notices = {
  pulse(pulse: ProgressUpdate): void;
  /** Sooner than the server, which answers only a heartbeat. */
  cancelled(run: RunRef): void;
};
