import type { Viewer } from '../client/inspect/viewer.ts';
import type { Phase } from '../contracts/browsing.ts';
import { countBy } from '../contracts/collections.ts';
import { hasEnded } from '../contracts/protocol/run-state.ts';
import type { MemberReport } from '../contracts/report.ts';
import { findingLine, outputOf, regionOf } from '../reports/browse.ts';
import { describePasses } from '../reports/details.ts';
import { outcomeLists } from '../reports/outcomes.ts';
import { describeScope, groupBySeverity, noticesOf, prioritiesOf, toneOf } from '../reports/wording.ts';
import type { Outline } from './api.ts';

const MAX_LISTED = 20;

/** Every figure in it is the report's, so the page works none out for itself. */
export async function outlineOf(viewer: Viewer): Promise<Outline> {
  const [report, phases, workings] = await Promise.all([viewer.report(), viewer.phases(), viewer.workings()]);
  const { status, summary, gaps, usage, findings, dropped, answer, coverage, target } = report;
  return {
    status,
    summary,
    gaps,
    usage,
    notices: noticesOf(report),
    outcome: viewer.kind.wording.outcome(report),
    scope: `${describeScope(report)}${target.commit ? `, at ${target.commit.slice(0, 10)}` : ''}`,
    output: outputOf(report),
    answer: answer && { question: answer.question, claims: answer.claims },
    tone: toneOf(report),
    phases: report.runs ? [phaseOfRuns(report.runs)] : phases,
    findings: findings.length,
    dropped: dropped.length,
    severities: groupBySeverity(findings).map(([severity, group]) => [severity, group.length]),
    checks: countBy(findings, ({ check }) => check),
    priorities: prioritiesOf(report).slice(0, MAX_LISTED).map(findingLine),
    questions: report.openQuestions.slice(0, MAX_LISTED).map(({ question }) => question),
    coverage: regionOf('', coverage.files),
    passes: describePasses(report),
    outcomes: outcomeLists(report).map(({ title, tally }) => ({ title, tally })),
    waiting: report.actions.filter((action) => action.status === 'requested').length,
    hasSurvey: Boolean(report.survey ?? coverage.entryPoints?.length),
    hasPlan: Boolean(workings?.plan),
    fixes: report.fixes?.length,
    repositories: report.runs?.length,
  };
}

/** A campaign has no agents, and its progress is that of its repositories. */
function phaseOfRuns(runs: MemberReport[]): Phase {
  const ended = runs.filter(({ status }) => status !== 'pending' && hasEnded(status));
  const failed = ended.filter(({ status }) => status !== 'complete').length;
  return { name: 'repositories', total: runs.length, done: ended.length, failed };
}
