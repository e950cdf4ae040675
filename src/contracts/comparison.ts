import { z } from 'zod';
import { Finding, Verdict } from './findings.ts';

export const fates = ['new', 'persisting', 'fixed', 'not_rechecked'] as const;

/** A finding of either run, and what became of it. */
export const Compared = Finding.pick({
  id: true,
  check: true,
  severity: true,
  title: true,
  evidence: true,
  owners: true,
  firstSeen: true,
}).extend({
  fate: z.enum(fates),
  /** Why, for one that the later run does not report. */
  reason: z.string(),
  /** Of the verifier that looked at it again. */
  verdict: Verdict.optional(),
});
export type Compared = z.infer<typeof Compared>;

/** What a run took, and how far it came. */
export const RunFigures = z.object({
  run: z.string(),
  status: z.string(),
  /** How many files have each status. */
  files: z.record(z.string(), z.int()),
  calls: z.int(),
  reusedCalls: z.int(),
  tokens: z.int(),
  costUsd: z.number().nullable(),
});
export type RunFigures = z.infer<typeof RunFigures>;

export const Comparison = z.object({ before: RunFigures, after: RunFigures, findings: z.array(Compared) });
export type Comparison = z.infer<typeof Comparison>;

/** An earlier report, held against a later snapshot. */
export interface Baseline {
  side: RunFigures;
  findings: Finding[];
  /** The ids of the findings whose cited code is no longer there. */
  changed: string[];
  /** The files that differ between the two snapshots, where that is known. */
  changedFiles?: string[];
}
