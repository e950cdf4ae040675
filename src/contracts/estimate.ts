import type { ReviewedFile } from './actions.ts';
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
  /** A likely range, not a ceiling. `usd` is null where the price is unknown. */
  least: { tokens: number; usd: number | null };
  most: { tokens: number; usd: number | null };
}
