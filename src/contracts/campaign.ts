// What passes between a campaign's workflow and those of its runs.

import type { Pause, PullRequestCounts, RunStatus } from './protocol/run-state.ts';
import type { Budget, Spend } from './protocol/spending.ts';

/** The part of a campaign's limits that one of its runs may use, until that run next comes to rest. */
export interface Loan {
  /** How high the run's charges may go, in all its epochs together. */
  ceiling: Budget;
  /** With none, the run may do all that takes no agent. */
  concurrency: number;
  /** The campaign's own budget, to which the sizes of replies are kept in proportion. */
  budget: Budget;
  /** The campaign has nothing more to lend. */
  isLast?: true;
}

/** What a run tells its campaign each time that it comes to rest, and when it ends. It then holds no loan. */
export interface Rest {
  run: string;
  /** The number of the campaign's latest signal that it has had. */
  heard: number;
  status: RunStatus;
  spent: Spend;
  unused?: Spend;
  findings: number;
  /** How many actions it has asked for so far, and how many of those wait for a decision. */
  asked: number;
  waiting: number;
  pause?: Pause;
  wakeAtMs?: number;
  following?: PullRequestCounts;
  /** It could go on, with a loan. */
  isReady?: boolean;
}

/** One repository, as its campaign's workflow knows it. Without a `status` it has not started in this epoch. */
export interface Member extends Pick<Rest, 'spent'>, Partial<Omit<Rest, 'run' | 'spent'>> {
  name: string;
  /** The names of those that must end first. */
  after?: string[];
  /** How many signals it has been sent. */
  sent: number;
  loan?: Loan;
  /** Set where its last loan was too small: how much that was, and what was left of it. */
  shortOf?: { lent: Budget; left: Budget; wasLast?: true };
  /** Why it has no run. */
  problem?: string;
}
