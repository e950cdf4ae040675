import type { Result } from '../../contracts/agent.ts';
import { counted, groupBy, uniqueBy } from '../../contracts/collections.ts';
import type { Finding } from '../../contracts/findings.ts';
import type { Answer, AnswerClaim, Research } from '../../contracts/question.ts';
import type { FileCoverage } from '../../contracts/report.ts';
import { subtract, unite } from '../../findings/spans.ts';
import { wholeFile } from '../../plan/units.ts';
import { type KindAssessment, researchGaps } from '../../record/assessment.ts';
import { judge } from '../../record/judge.ts';
import { entriesOf, type Ledger, researchOf, resultsOf } from '../../record/ledger.ts';
import type { RunRecord } from '../../record/record.ts';
import type { AnswerTask, AnswerWork, InquiryTask, InquiryWork } from './types.ts';

const MAX_UNREAD_NAMED = 10;
const MAX_FAULTS_NAMED = 4;

const researchResults = (ledger: Ledger) => resultsOf(entriesOf<InquiryTask, InquiryWork>(ledger, 'researcher'));

export function assessQuestion(record: RunRecord): KindAssessment {
  const { scope, ledger } = record;
  const { findings, dropped } = judge(ledger);
  const research = researchState(ledger);
  const answer = answerOf(record, findings, research);
  const seen = groupBy(research.sources, ({ path }) => path);
  const unread = [
    ...scope.excluded.filter(({ reason }) => reason.startsWith('not read') || reason.startsWith('too large')),
    ...scope.files.flatMap(({ path, unreadPages }) => (unreadPages ? { path, reason: unreadPages } : [])),
  ];
  return {
    files: scope.files.map((file): FileCoverage => {
      const { path, unreadPages } = file;
      if (unreadPages) return { path, status: 'scanned', reason: unreadPages };
      if (subtract(wholeFile(file), seen.get(path) ?? []).length === 0)
        return { path, status: 'reviewed', reason: 'shown whole to a researcher' };
      return {
        path,
        status: 'scanned',
        reason: seen.has(path) ? 'searched, and read in part' : 'open to search, and not read',
      };
    }),
    findings,
    dropped,
    gaps: researchGaps(ledger),
    notices: [
      ...unread.slice(0, MAX_UNREAD_NAMED).map(({ path, reason }) => `${path}: ${reason}.`),
      ...(unread.length > MAX_UNREAD_NAMED
        ? [`${unread.length - MAX_UNREAD_NAMED} more documents were not read, or not whole.`]
        : []),
      ...searchFaults(ledger),
    ],
    summary: `There is no answer yet, and ${counted(findings.length, 'note')} toward one.`,
    summaryForLead: [
      `Queries tried: ${research.queries.join('; ') || 'none'}.`,
      ...research.exclusions.map(({ path, reason }) => `${path} was set aside: ${reason}`),
    ].join(' '),
    answer,
    decision: lastAnswer(ledger),
  };
}

function searchFaults(ledger: Ledger): string[] {
  const faults = researchResults(ledger).flatMap((result) => result.searchFaults ?? []);
  return [...new Set(faults)].slice(0, MAX_FAULTS_NAMED);
}

/** The lead's last word, unless it failed, or gave only the plan with which it began. */
function lastAnswer(ledger: Ledger): Result<AnswerWork> | undefined {
  const last = entriesOf<AnswerTask, AnswerWork>(ledger, 'lead').at(-1);
  return last?.task.inquiry !== 'split' && last?.result?.status === 'done' ? last.result : undefined;
}

export function researchState(ledger: Ledger): Research {
  const results = researchResults(ledger);
  return {
    subQuestions: researchOf(ledger).map(({ task, result }) => ({
      question: task.question,
      status: result?.status ?? 'pending',
    })),
    queries: [...new Set(results.flatMap(({ queries = [] }) => queries))],
    sources: unite(results.flatMap(({ scopeCovered }) => scopeCovered)),
    exclusions: uniqueBy(
      results.flatMap(({ skipped }) => skipped),
      ({ path }) => path,
    ),
  };
}

/** Whatever the lead says, a question counts as answered only if something that the sources say stands behind it. */
function answerOf({ manifest, ledger }: RunRecord, notes: Finding[], research: Research): Answer {
  const decision = lastAnswer(ledger);
  const given = decision?.answer;
  const unmarked: AnswerClaim[] = [
    ...notes.map(({ title, evidence }) => ({ text: title, kind: 'fact' as const, evidence })),
    ...(decision && given?.answered !== false
      ? [{ text: decision.summary, kind: 'inference' as const, evidence: [] }]
      : []),
  ];
  const claims = given?.claims.length ? given.claims : unmarked;
  const answered = given ? given.answered !== false && claims.some(({ evidence }) => evidence.length > 0) : null;
  return {
    question: manifest.request.playbook.goal ?? '',
    mode: manifest.corpus?.mode ?? 'single',
    // Silence from sources that were not all researched is no answer either.
    answered: answered === false && researchGaps(ledger).length > 0 ? null : answered,
    claims,
    research,
  };
}
