import { z } from 'zod';
import { askModes } from './choices.ts';
import { Evidence } from './findings.ts';
import type { PinnedModel } from './model.ts';
import type { Ref } from './snapshot.ts';

export type AskMode = (typeof askModes)[number];

/** What the launch of a question settles. */
export interface Corpus {
  mode: AskMode;
  /** Whether every researcher is shown all of it. */
  isWhole: boolean;
  embedding?: {
    model: PinnedModel;
    vectors: Ref;
    /** Absent where an earlier version stored one vector for each section, and not for each passage. */
    byPassage?: true;
    tokens: number;
    usd: number | null;
  };
  reranker?: PinnedModel;
}

export const AnswerClaim = z.object({
  text: z.string(),
  /** A fact always has evidence. */
  kind: z.enum(['fact', 'inference']),
  /** How a panel stood on it. */
  stance: z.enum(['consensus', 'conflict', 'lone', 'blind_spot']).optional(),
  evidence: z.array(Evidence),
});
export type AnswerClaim = z.infer<typeof AnswerClaim>;

/** Kept by code, outside any context. Its evidence notes are the report's findings, and its gaps the open questions. */
export const Research = z.object({
  subQuestions: z.array(z.object({ question: z.string(), status: z.enum(['done', 'failed', 'pending']) })),
  queries: z.array(z.string()),
  sources: z.array(z.object({ path: z.string(), startLine: z.int(), endLine: z.int() })),
  exclusions: z.array(z.object({ path: z.string(), reason: z.string() })),
});
export type Research = z.infer<typeof Research>;

export const Answer = z.object({
  question: z.string(),
  mode: z.enum(askModes),
  /** False where the sources do not say, and null where the run did not get far enough to tell. */
  answered: z.boolean().nullable(),
  claims: z.array(AnswerClaim),
  research: Research,
});
export type Answer = z.infer<typeof Answer>;
