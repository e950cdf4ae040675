import { z } from 'zod';
import { alertOutcomes, depths, fixOutcomes } from './choices.ts';
import { Comparison } from './comparison.ts';
import { DroppedFinding, Finding, OpenQuestion, Severity, Survey } from './findings.ts';
import { Lesson } from './memory.ts';
import { actionStatuses } from './protocol/actions.ts';
import { runStatuses } from './protocol/run-state.ts';
import { Answer } from './question.ts';

export const FileStatus = z.enum([
  'reviewed',
  'scanned',
  'migrated',
  'unchanged',
  'partial',
  'excluded',
  'failed',
  'pending',
]);
export type FileStatus = z.infer<typeof FileStatus>;

export const FileCoverage = z.object({ path: z.string(), status: FileStatus, reason: z.string() });
export type FileCoverage = z.infer<typeof FileCoverage>;

export const Usage = z.object({
  /** Calls that were paid for. */
  calls: z.int(),
  /** Calls answered from an earlier run's journal. */
  reusedCalls: z.int(),
  /** Of `calls`, those whose answer or figures never came, counted by estimate. */
  estimatedCalls: z.int(),
  inputTokens: z.int(),
  cachedInputTokens: z.int(),
  outputTokens: z.int(),
  costUsd: z.number().nullable(),
});
export type Usage = z.infer<typeof Usage>;

export const UsageLine = Usage.extend({ phase: z.string(), role: z.string(), model: z.string() });
export type UsageLine = z.infer<typeof UsageLine>;

export const ArtifactLink = z.object({ ref: z.string(), name: z.string() });
export type ArtifactLink = z.infer<typeof ArtifactLink>;

export const ActionReport = z.object({
  id: z.string(),
  digest: z.string(),
  kind: z.string(),
  status: z.enum(actionStatuses),
  /** One line that says what will happen. */
  title: z.string(),
  decision: z
    .object({
      decision: z.enum(['approve', 'reject', 'revise']).optional(),
      by: z.string(),
      at: z.string(),
      note: z.string(),
    })
    .optional(),
  /** Where the run has approvers: how many must approve, how many more it waits for, and who has signed what. */
  signatures: z
    .object({
      required: z.int(),
      needed: z.int(),
      given: z.array(
        z.object({
          by: z.string(),
          key: z.string(),
          decision: z.enum(['approve', 'reject', 'revise']),
          note: z.string(),
          at: z.string(),
        }),
      ),
    })
    .optional(),
  /** What the effect did, or why it did not. */
  outcome: z.string().optional(),
});
export type ActionReport = z.infer<typeof ActionReport>;

const TestCase = z.object({
  name: z.string(),
  file: z.string().optional(),
  status: z.enum(['passed', 'failed', 'skipped']),
});

/** A migration's final test. */
export const Tests = z.object({
  status: z.enum(['passed', 'failed', 'timed_out', 'not_run']),
  /** Present if it failed only as the untouched files do, which is no gap. */
  knownFailures: z.array(z.string()).optional(),
  /** With the baseline, by name. */
  comparison: z
    .object({
      before: z.int(),
      after: z.int(),
      lost: z.array(TestCase),
      newlySkipped: z.array(TestCase),
      newlyFailing: z.array(TestCase),
      gained: z.array(TestCase),
      /** Tests that are still there, under another name. */
      renamed: z.array(z.object({ from: TestCase, to: TestCase })).optional(),
    })
    .optional(),
});
export type Tests = z.infer<typeof Tests>;

/** Where the outside reaches the program, and whether its handler was reviewed. */
export const EntryPointCoverage = z.object({ name: z.string(), path: z.string(), line: z.int(), status: FileStatus });
export type EntryPointCoverage = z.infer<typeof EntryPointCoverage>;

/** One reading of the code in a deep audit. Its cost includes the verifying of what it found. */
export const Pass = z.object({
  name: z.string(),
  /** How many of the report's findings it was the first to find. */
  added: z.int(),
  calls: z.int(),
  tokens: z.int(),
  costUsd: z.number().nullable(),
});
export type Pass = z.infer<typeof Pass>;

/** What goes back out in SARIF as the scanner wrote it. */
export const ScannerFields = z.object({
  level: z.string(),
  /** Its run's `automationDetails.id`. */
  category: z.string().optional(),
  region: z.object({ endLine: z.int(), startColumn: z.int(), endColumn: z.int() }).partial().optional(),
  helpUri: z.string().optional(),
  fingerprints: z.record(z.string(), z.string()).optional(),
  partialFingerprints: z.record(z.string(), z.string()).optional(),
  isSuppressed: z.boolean().optional(),
});
export type ScannerFields = z.infer<typeof ScannerFields>;

/** Another scanner's alert, and what became of it. */
export const Alert = z.object({
  tool: z.string(),
  rule: z.string(),
  path: z.string(),
  /** Absent where it is about a whole file. */
  line: z.int().optional(),
  message: z.string(),
  severity: Severity,
  cwe: z.int().optional(),
  outcome: z.enum(alertOutcomes),
  reason: z.string(),
  /** The id of the finding that stands for it. That of a refuted one is under `dropped`. */
  finding: z.string().optional(),
  scanner: ScannerFields,
});
export type Alert = z.infer<typeof Alert>;

/** What became of a finding that a migration was to fix. */
export const Fix = Finding.pick({ title: true, severity: true, owners: true }).extend({
  finding: z.string(),
  outcome: z.enum(fixOutcomes),
  reason: z.string(),
  /** The path of the regression test that proves it. */
  test: z.string().optional(),
});
export type Fix = z.infer<typeof Fix>;

/** A pull request that a run has opened, as it was when the run last looked. */
export const PullRequest = z.object({
  url: z.string(),
  branch: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  /** What a person must do, since the run cannot. */
  needs: z.string().optional(),
  /** Why the last look at it failed, where a later one may not. */
  problem: z.string().optional(),
  /** How many updates have been pushed to it. Present if the run follows it. */
  updates: z.int().optional(),
  /** In a campaign's report. */
  repository: z.string().optional(),
});
export type PullRequest = z.infer<typeof PullRequest>;

/** One repository of a campaign. */
export const MemberReport = z.object({
  /** Null where it has not been launched. */
  run: z.string().nullable(),
  /** Its name, with which its ids and paths start in the campaign's report. */
  repository: z.string(),
  /** Its folder or address. */
  source: z.string(),
  status: z.enum([...runStatuses, 'pending']),
  /** Why it is not complete, or else what it came to. */
  reason: z.string(),
  findings: z.int(),
  tokens: z.int(),
  costUsd: z.number().nullable(),
});
export type MemberReport = z.infer<typeof MemberReport>;

/** A campaign's findings of one check and class. The severity and the title are those of the most severe. */
export const FindingGroup = Finding.pick({ check: true, cwe: true, severity: true, title: true }).extend({
  repositories: z.array(z.string()),
  findings: z.array(z.string()),
});
export type FindingGroup = z.infer<typeof FindingGroup>;

export const Report = z.object({
  format: z.literal(1),
  run: z.string(),
  /** When the run was launched. This and the next are absent only from a file that Muster 0.1 wrote. */
  createdAt: z.string().optional(),
  /** The options and globs that left files out of its scope. */
  narrowedBy: z.array(z.string()).optional(),
  /** The options that left findings out of this copy of the report. */
  filteredBy: z.array(z.string()).optional(),
  kind: z.string(),
  mode: z.enum(['model', 'rules']),
  status: z.enum(runStatuses),
  summary: z.string(),
  playbook: z.string(),
  target: z.object({ path: z.string(), prefix: z.string(), commit: z.string().nullable(), tree: z.string() }),
  /** Why the run is not complete, a sentence each. Empty when it is. */
  gaps: z.array(z.string()),
  /** What the reader should know although it is no gap, such as that no model was used. */
  notices: z.array(z.string()),
  checks: z.array(z.object({ id: z.string(), severity: Severity, description: z.string(), cwe: z.int().optional() })),
  /** Most severe first. */
  findings: z.array(Finding),
  /** A campaign's. Its `coverage` has only the files that are gaps. */
  runs: z.array(MemberReport).optional(),
  groups: z.array(FindingGroup).optional(),
  /** The ids of the findings that the lead would fix first. */
  priorities: z.array(z.string()),
  dropped: z.array(DroppedFinding),
  alerts: z.array(Alert).optional(),
  /** Whose alerts those are, with any that had none. */
  scanners: z.array(z.object({ tool: z.string(), category: z.string().optional() })).optional(),
  fixes: z.array(Fix).optional(),
  coverage: z.object({ files: z.array(FileCoverage), entryPoints: z.array(EntryPointCoverage).optional() }),
  depth: z.enum(depths).optional(),
  survey: Survey.optional(),
  passes: z.array(Pass).optional(),
  openQuestions: z.array(OpenQuestion),
  /** What the lead had followed up, and what came of it. */
  followUps: z.array(z.object({ question: z.string(), answer: z.string(), by: z.string() })),
  artifacts: z.array(ArtifactLink),
  actions: z.array(ActionReport),
  pullRequests: z.array(PullRequest).optional(),
  /** Decisions that came too late or were not valid. They changed nothing. */
  refusedDecisions: z
    .array(z.object({ action: z.string(), decision: z.string(), by: z.string(), at: z.string(), reason: z.string() }))
    .optional(),
  tests: Tests.optional(),
  answer: Answer.optional(),
  /** What a user's workflow returned. */
  output: z.unknown().optional(),
  usage: Usage.extend({ breakdown: z.array(UsageLine) }),
  /** What the budget counts, where that is more than the usage: a call that was cut off is charged at its worst case. */
  charged: z.object({ tokens: z.int(), usd: z.number() }).optional(),
  /** What agents suggest that later runs be told, if anything. */
  lessons: z.array(Lesson).optional(),
  /** With the baseline, if the run has one. */
  comparison: Comparison.optional(),
});
export type Report = z.infer<typeof Report>;
