// What the server answers, where that is more than one of the contracts. The page imports it too.

import type { ActionView, ReviewedFile } from '../contracts/actions.ts';
import type { CodeExcerpt, FindingLine, Page, PlaybookLine, Region } from '../contracts/browsing.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { DroppedFinding, Finding, Severity } from '../contracts/findings.ts';
import type { Dismissal } from '../contracts/memory.ts';
import type { Answer } from '../contracts/question.ts';
import type { FileCoverage, Report, Tests } from '../contracts/report.ts';
import type { Tone } from '../reports/wording.ts';

/** No run's id begins so. */
export const BUNDLE_PREFIX = '~';

export interface LaunchChoices {
  /** Where the console was started, and relative paths begin. */
  folder: string;
  playbooks: PlaybookLine[];
}

/** A run that is ready to be launched, on the very files that were estimated. */
export interface Draft
  extends Pick<Estimate, 'playbook' | 'model' | 'files' | 'sourceTokens' | 'likely' | 'least' | 'most' | 'basis'> {
  draft: string;
  units: number;
  excluded: [reason: string, count: number][];
  notices: string[];
}

/** A report without its long lists. */
export interface Outline extends Pick<Report, 'status' | 'summary' | 'gaps' | 'notices' | 'usage'> {
  outcome: string;
  /** With the commit. */
  scope: string;
  output?: string;
  answer?: Pick<Answer, 'question' | 'claims'>;
  tone: Tone;
  findings: number;
  dropped: number;
  severities: [Severity, number][];
  checks: [check: string, count: number][];
  priorities: FindingLine[];
  questions: string[];
  coverage: Region;
}

export type FindingList = Page<FindingLine & { isDismissed: boolean }>;

export interface FindingView {
  finding: Finding | DroppedFinding;
  check: string;
  passages: CodeExcerpt[];
  verdictPassages: CodeExcerpt[];
  dismissal?: { file: string; entry: Dismissal };
}

export interface CoverageView {
  whole: Region;
  regions: Page<Region>;
  files: Page<FileCoverage>;
}

export interface ActionPage extends Omit<ActionView, 'files'> {
  files: Page<ReviewedFile>;
  tests?: Tests;
  canRevise: boolean;
}
