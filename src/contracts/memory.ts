import { z } from 'zod';
import { Evidence, Severity } from './findings.ts';

const MAX_DISMISSALS = 5000;
const MAX_LESSONS = 200;

const Text = z.string().trim().min(1).max(20_000);

export const Day = z.iso.date('must be a date written as YYYY-MM-DD');

/** What a person's word rests on. It lapses when any of this code has changed. */
const signed = {
  by: z.string().max(200).default(''),
  on: Day,
  /** `times`: how often the code stood in the file, where that was more than once. */
  cited: z.array(z.strictObject({ path: Text, code: Text, times: z.int().min(1).optional() })).min(1),
};

export const Dismissal = z.strictObject({
  id: z.string(),
  /** The reports that were merged into it, and that a later run may keep apart. */
  mergedIds: z.array(z.string()).optional(),
  title: z.string().default(''),
  /** With these, the entry does not cover a graver flaw of another class on the same line. */
  cwe: z.int().optional(),
  severity: Severity.optional(),
  reason: z.string().trim().min(1),
  /** Set where the flaw is real, and is lived with. */
  acceptedRisk: z.boolean().optional(),
  /** The day on which it lapses. */
  until: Day.optional(),
  ...signed,
});
export type Dismissal = z.infer<typeof Dismissal>;

export const AcceptedLesson = z.strictObject({ id: z.string(), lesson: z.string().trim().min(1).max(2000), ...signed });
export type AcceptedLesson = z.infer<typeof AcceptedLesson>;

/** The file that `--dismissals` names. Only a person's command, or editor, writes it. */
export const MemoryFile = z.strictObject({
  dismissals: z.array(Dismissal).max(MAX_DISMISSALS).default([]),
  lessons: z.array(AcceptedLesson).max(MAX_LESSONS).default([]),
});
export type MemoryFile = z.infer<typeof MemoryFile>;

/** The part of that file which holds for one snapshot. */
export interface Memory extends MemoryFile {
  /** The ids of the entries that do not: because their code has changed, and because their day has come. */
  lapsed: string[];
  expired?: string[];
}

/** What an agent thinks that later runs should know. No prompt holds it until a person has accepted it. */
export const Lesson = z.object({ id: z.string(), lesson: z.string(), evidence: z.array(Evidence), by: z.string() });
export type Lesson = z.infer<typeof Lesson>;
