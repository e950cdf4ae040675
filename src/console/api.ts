// What the server answers, where that is more than one of the contracts. The page imports it too.

import type { ActionView, PendingAction, ReviewedFile } from '../contracts/actions.ts';
import type {
  CodeExcerpt,
  DismissalState,
  FindingLine,
  Page,
  Phase,
  PlaybookLine,
  Region,
} from '../contracts/browsing.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { DroppedFinding, Finding, Severity } from '../contracts/findings.ts';
import type { Progress } from '../contracts/protocol/messages.ts';
import type { Answer } from '../contracts/question.ts';
import type {
  ActionReport,
  EntryPointCoverage,
  FileCoverage,
  MemberReport,
  PullRequest,
  Report,
  Tests,
} from '../contracts/report.ts';
import type { Outcome, OutcomeList } from '../reports/outcomes.ts';
import type { Tone } from '../reports/wording.ts';

/** No run's id begins so. */
export const BUNDLE_PREFIX = '~';

export type Counts<Word extends string = string> = [word: Word, count: number][];

export interface LaunchChoices {
  /** Where the console was started, and relative paths begin. */
  folder: string;
  playbooks: PlaybookLine[];
}

/** A run that is ready to be launched, on the very files that were estimated. */
export interface Draft
  extends Pick<Estimate, 'playbook' | 'model' | 'files' | 'sourceTokens' | 'likely' | 'least' | 'most' | 'basis'> {
  draft: string;
  path: string;
  units: number;
  excluded: Counts;
  notices: string[];
  dismissals?: { file: string; holding: number; lapsed: number };
}

/** A report without its long lists. */
export interface Outline extends Pick<Report, 'status' | 'summary' | 'gaps' | 'notices' | 'usage'> {
  outcome: string;
  /** With the commit. */
  scope: string;
  output?: string;
  answer?: Pick<Answer, 'question' | 'claims'>;
  tone: Tone;
  phases: Phase[];
  findings: number;
  dropped: number;
  severities: Counts<Severity>;
  checks: Counts;
  priorities: FindingLine[];
  questions: string[];
  coverage: Region;
  /** In a deep audit, a sentence for each. */
  passes: string[];
  outcomes: Pick<OutcomeList, 'title' | 'tally'>[];
  /** How many actions wait for a decision, those of a campaign's runs included. */
  waiting: number;
  /** What there is for the tabs that not every run has. */
  hasSurvey: boolean;
  hasPlan: boolean;
  fixes?: number;
  repositories?: number;
}

export interface FindingList extends Page<FindingLine & { isDismissed: boolean; hasLapsed: boolean }> {
  /** For each filter, what each of its choices would leave, with the other filters as they are. */
  choices: Record<'severity' | 'check' | 'owner' | 'standing', Counts>;
  /** The ids of those on all pages that are confirmed and not dismissed. A campaign has none. */
  fixable: string[];
  /** Why the dismissals cannot be read. */
  problem?: string;
}

export interface FindingView {
  /** The name of the run that has it, and the finding as that run has it. In a campaign that is its repository's. */
  owner: string;
  finding: Finding | DroppedFinding;
  check: string;
  passages: CodeExcerpt[];
  /** From where the input enters to the flaw, if that was quoted. */
  way: CodeExcerpt[];
  /** The places to change, if there are several. */
  sites: CodeExcerpt[];
  verdictPassages: CodeExcerpt[];
  /** Where a dismissal goes. Absent for a bundle, and for a clone of Muster's. */
  file?: string;
  /** Set for a campaign's run that was not given that file, as the next will not be. */
  isUnnamed: boolean;
  dismissal?: DismissalState & { file: string };
}

export interface CoverageView {
  whole: Region;
  regions: Page<Region>;
  files: Page<FileCoverage>;
}

export interface SurveyView {
  introduction?: string;
  facts: { fact: string; passages: CodeExcerpt[] }[];
  counts: Counts;
  /** `findings` is how many cite its file. */
  entryPoints: Page<EntryPointCoverage & { findings: number }>;
}

export type OutcomePage = Page<Outcome>;

export interface Approval extends PendingAction {
  path: string;
  playbook: string;
}

export interface ActionPage extends Omit<ActionView, 'files'> {
  files: Page<ReviewedFile>;
  tests?: Tests;
  /** By a note, which takes a model. */
  canRevise: boolean;
  canNarrow: boolean;
  /** The branch onto which it can be rebased. */
  base?: string;
}

export const boardColumns = ['Needs you', 'Waiting its turn', 'At work', 'In review', 'Fell short', 'Done'] as const;

export interface BoardCard extends MemberReport {
  /** Those that wait for a decision, by the ids that its own run gives them. */
  actions: Pick<ActionReport, 'id' | 'title'>[];
  pullRequests: PullRequest[];
  progress?: Pick<Progress, 'phase' | 'done' | 'total'>;
}

export type Board = { title: (typeof boardColumns)[number]; cards: Page<BoardCard> }[];
