import { z } from 'zod';
import { severities } from './choices.ts';

export const Severity = z.enum(severities);
export type Severity = z.infer<typeof Severity>;

/** Stands for the check in a run that has none. */
export const NOTE = 'note';

export const EvidenceRole = z.enum(['anchor', 'source', 'sink', 'guard']);

/** A quote that code matched against the snapshot's masked text. */
export const Evidence = z.object({
  path: z.string(),
  startLine: z.int(),
  endLine: z.int(),
  quote: z.string(),
  /** The whole lines that hold the quote, where it is only a part of them. */
  excerpt: z.string().optional(),
  /** In a PDF. */
  page: z.int().optional(),
  /** Read from a picture of the page, so the page itself may differ. */
  ocr: z.literal(true).optional(),
  role: EvidenceRole.optional(),
  /** In a report: these lines on the web, where the remote is known. */
  url: z.string().optional(),
});
export type Evidence = z.infer<typeof Evidence>;

/** A search that code ran again and that found nothing. */
export const Absence = z.object({ pattern: z.string(), glob: z.string().nullable() });
export type Absence = z.infer<typeof Absence>;

export const Verdict = z.object({
  verdict: z.enum(['confirmed', 'refuted', 'unsure']),
  reason: z.string(),
  evidence: z.array(Evidence),
  /** The verifier's agent id. */
  by: z.string(),
  /** These three correct the finding's own. */
  severity: Severity.optional(),
  cwe: z.int().optional(),
  fix: z.string().optional(),
  /** Another finding, which the same change would close. */
  sameAs: z.string().optional(),
  /** In a deep audit: whether the flaw can be reached, and what follows if it is. */
  reachability: z.string().optional(),
  impact: z.string().optional(),
});
export type Verdict = z.infer<typeof Verdict>;

export const Finding = z.object({
  id: z.string(),
  check: z.string(),
  severity: Severity,
  title: z.string(),
  explanation: z.string(),
  status: z.enum(['confirmed', 'unverified', 'candidate']),
  /** The first entry is the anchor: where the flaw is. */
  evidence: z.array(Evidence),
  absences: z.array(Absence),
  /** A hash of the anchor's source lines, which outlives rewording and moves. */
  lineHash: z.string(),
  /** Who reported it: agent ids, and `rule:<id>`. */
  sources: z.array(z.string()),
  verdict: Verdict.optional(),
  /** Its class in the Common Weakness Enumeration. */
  cwe: z.int().optional(),
  fix: z.string().optional(),
  /** What must hold for it to do harm. */
  preconditions: z.string().optional(),
  /** Every place that must change. In a report the anchor is the first. */
  sites: z.array(Evidence).optional(),
  /** What its verdict rests on: the code was read, the way from entry to flaw was quoted, or a test showed it. */
  basis: z.enum(['read', 'traced', 'reproduced']).optional(),
  /** The ids of the reports that were merged into it. Each stands for it in dismissals, baselines and commands. */
  mergedIds: z.array(z.string()).optional(),
  rerated: z.object({ from: Severity, by: z.enum(['verifier', 'lead']), reason: z.string().optional() }).optional(),
  /** In the shape that a user's workflow asked for. */
  data: z.unknown().optional(),
  /** In a report: who answers for its sites, by CODEOWNERS; and the day of the first audit, through baselines, that had it. */
  owners: z.array(z.string()).optional(),
  firstSeen: z.string().optional(),
  /** In a campaign's report. */
  repository: z.string().optional(),
  /** Only in the report of a run with a baseline. */
  fate: z.enum(['new', 'persisting']).optional(),
});
export type Finding = z.infer<typeof Finding>;

export const DroppedFinding = Finding.extend({
  by: z.enum(['evidence', 'auditor', 'verifier', 'lead', 'person', 'scope']),
  reason: z.string(),
});
export type DroppedFinding = z.infer<typeof DroppedFinding>;

export const OpenQuestion = z.object({
  id: z.string(),
  question: z.string(),
  paths: z.array(z.string()),
  /** The agent that asked. */
  by: z.string(),
});
export type OpenQuestion = z.infer<typeof OpenQuestion>;

/** A short map of a program, which every later agent of an audit is shown. */
export const Survey = z.object({
  summary: z.string(),
  facts: z.array(z.object({ fact: z.string(), evidence: z.array(Evidence) })),
  /** The earlier run that made it. */
  reusedFrom: z.string().optional(),
});
export type Survey = z.infer<typeof Survey>;

/** Evidence, under any caption. */
export type Quoted = Omit<Evidence, 'role'> & { role?: string };
