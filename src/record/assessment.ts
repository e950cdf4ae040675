import type { Digest, LeadWork, Result } from '../contracts/agent.ts';
import { counted } from '../contracts/collections.ts';
import type { DroppedFinding, Finding, OpenQuestion, Survey, Verdict } from '../contracts/findings.ts';
import type { Answer } from '../contracts/question.ts';
import type {
  ArtifactLink,
  EntryPointCoverage,
  FileCoverage,
  FileStatus,
  Pass,
  Report,
  Tests,
} from '../contracts/report.ts';
import type { Kind } from '../kinds/kind.ts';
import { scopeRemarks } from '../plan/scope.ts';
import { actionGaps } from './actions.ts';
import { type Ledger, lastDecision, leadsOf, researchOf } from './ledger.ts';
import { followUpsOf, openQuestionsOf, researchAnswers } from './questions.ts';
import type { RunRecord } from './record.ts';

/** Where a run stands, whatever its kind. The lead's digest and the report are both made from it. */
export interface Assessment {
  /** The files in scope. */
  files: FileCoverage[];
  findings: Finding[];
  dropped: DroppedFinding[];
  /** What keeps the run from being complete. */
  gaps: string[];
  notices: string[];
  /** Code's own summary, for when there is no lead's. */
  summary: string;
  /** What the lead is told instead, where the summary has a figure that would cost a later run its reuse. */
  summaryForLead?: string;
  /** The lead's last word on the results. */
  decision: Result<LeadWork> | undefined;
  openQuestions: OpenQuestion[];
  followUps: Report['followUps'];
  /** What the lead is shown as answers, beside those of the follow-ups. */
  otherAnswers?: Digest['followUps'];
  /** What a kind's own lead finds in its digest. */
  forLead?: object;
  artifacts?: ArtifactLink[];
  tests?: Tests;
  alerts?: Report['alerts'];
  scanners?: Report['scanners'];
  fixes?: Report['fixes'];
  pullRequests?: Report['pullRequests'];
  /** By id: the verdicts on the baseline's findings that were not reported again. */
  rechecks?: Record<string, Verdict>;
  answer?: Answer;
  output?: unknown;
  entryPoints?: EntryPointCoverage[];
  survey?: Survey;
  passes?: Pass[];
}

/** What a kind leaves out is empty, or follows from the lead and its researchers. */
export type KindAssessment = Pick<Assessment, 'files' | 'summary'> & Partial<Assessment>;

export async function assess(kind: Kind, record: RunRecord): Promise<Assessment> {
  const { ledger, actions } = record;
  const own = await kind.assess(record);
  const leftOut = scopeRemarks(record.scope);
  return {
    findings: [],
    dropped: [],
    decision: lastDecision(ledger),
    ...own,
    openQuestions: own.openQuestions ?? openQuestionsOf(ledger, researchAnswers(ledger)),
    followUps: own.followUps ?? followUpsOf(ledger),
    notices: [...(own.notices ?? []), ...leftOut.notices],
    gaps: [...(own.gaps ?? []), ...leftOut.gaps, ...actionGaps(actions)],
  };
}

const SHORTFALLS: Partial<Record<FileStatus, string>> = {
  failed: 'failed',
  partial: 'covered only in part',
  pending: 'not reached',
};

export function fileGaps(files: readonly FileCoverage[]): string[] {
  return Object.entries(SHORTFALLS).flatMap(([status, shortfall]) => {
    const count = files.filter((file) => file.status === status).length;
    return count === 0 ? [] : `${counted(count, 'file')} ${shortfall}.`;
  });
}

export function researchGaps(ledger: Ledger): string[] {
  return researchOf(ledger).flatMap(({ task, result }) => {
    const subject = task.check ? `The check ${task.check}` : `The follow-up "${task.question}"`;
    return result?.status === 'done'
      ? []
      : sentence(`${subject} has no answer: ${result?.stop?.message ?? 'not reached'}`);
  });
}

export function leadGaps(ledger: Ledger): string[] {
  const stop = leadsOf(ledger).at(-1)?.result?.stop;
  return stop
    ? [sentence(`The lead failed, so no one weighed the results or the open questions: ${stop.message}`)]
    : [];
}

/** A server's message may have its own full stop. */
function sentence(text: string): string {
  return text.endsWith('.') ? text : `${text}.`;
}
