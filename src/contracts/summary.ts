import type { Progress } from './protocol/messages.ts';
import type { RunStatus } from './protocol/run-state.ts';
import type { Spend } from './protocol/spending.ts';
import type { MemberReport } from './report.ts';

/** A run at a glance. */
export interface RunSummary {
  run: string;
  kind: string;
  playbook: string;
  path: string;
  createdAt: string;
  status: RunStatus;
  /** Why it is paused, or about to be; or what it waits for, if that is no decision. */
  reason?: string;
  findings: number;
  tokens: number;
  /** Null where a price is unknown. */
  costUsd: number | null;
  /** What the budget counts, where that is more. */
  charged?: Spend;
  /** Set for a run that cannot be read, whose status is then `failed`: what is damaged, and the next step. */
  damage?: string;
  /** Absent once it has ended. */
  progress?: Progress;
  /** A campaign's, unless it is running. */
  runs?: Pick<MemberReport, 'repository' | 'status'>[];
}

/** The part of a kind's wording that is plain data, and so can reach the console's page. */
export interface KindWords {
  /** When its findings are counted. Those `as notes` only stand behind an answer. */
  findings: 'always' | 'if any' | 'as notes';
  /** What a model would add to the rules. Absent where the kind has no rules to run alone. */
  modelBenefit?: string;
}
