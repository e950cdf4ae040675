import type { ReviewedFile } from './actions.ts';
import type { Spend } from './protocol/spending.ts';
import type { FileCoverage } from './report.ts';

/** What a run would take, as `--dry-run` gives it. */
export interface Estimate {
  format: 1;
  kind: string;
  playbook: string;
  /** Null where rules would run alone. The figures then say what a model would take. */
  model: string | null;
  /** How many are in scope. */
  files: number;
  excluded: FileCoverage[];
  units: { files: string[]; tokens: number }[];
  sourceTokens: number;
  /** What rules alone would change, and what else there is to know. */
  changes?: ReviewedFile[];
  notices?: string[];
  likely: Cost;
  /** A likely range around that, and no ceiling. */
  least: Cost;
  most: Cost;
  /** What `likely` rests on: the earlier runs that corrected the defaults, and the stages that it is the sum of. */
  basis: { runs: string[]; stages: StageEstimate[] };
}

export interface Cost {
  tokens: number;
  /** Null where a price is unknown. */
  usd: number | null;
}

export interface StageEstimate {
  name: string;
  model: string | null;
  /** An average, so it may be a fraction. */
  agents: number;
  /** Those of them whose replies an earlier run has paid for. The figures below leave them out. */
  reusedAgents: number;
  calls: number;
  /** Cached tokens included. */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  usd: number | null;
}

/** For a run that is to go on. */
export interface BudgetAdvice {
  /** What counts against the budget so far. */
  spent: Spend;
  /** A budget with which the run is likely to finish. */
  enough: Spend;
}
