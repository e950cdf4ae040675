// What became of each pull request, fix, alert and earlier finding. The results are plain text, not yet escaped.

import { alertOutcomes, fixOutcomes } from '../contracts/choices.ts';
import { counted, someOf } from '../contracts/collections.ts';
import type { Compared } from '../contracts/comparison.ts';
import type { Evidence } from '../contracts/findings.ts';
import type { Alert, FindingGroup, Fix, MemberReport, PullRequest, Report } from '../contracts/report.ts';
import { formatNumber } from './text.ts';
import type { Tone } from './wording.ts';

export interface Outcome {
  word: string;
  tone: Tone;
  subject: string;
  reason: string;
  quotes: Evidence[];
}

export interface OutcomeList {
  title: string;
  tally: string;
  outcomes: Outcome[];
}

/** A longer list is folded. */
export const FEW_OUTCOMES = 15;
const RUN_ORDER = ['complete', 'pending', 'running', 'waiting', 'paused', 'cancelled', 'incomplete', 'failed'] as const;

const spaced = (word: string) => word.replace('_', ' ');

/** "3 alerts: 1 confirmed, 2 refuted." */
export function describeAlerts(alerts: Pick<Alert, 'outcome'>[]): string {
  return alerts.length > 0 ? tally(alerts, 'alert', alertOutcomes) : 'The scanner has no alerts.';
}

/** "3 findings: 2 proven, 1 not fixed." */
export function describeFixes(fixes: Pick<Fix, 'outcome'>[]): string {
  return tally(fixes, 'finding', fixOutcomes);
}

/** "3 pull requests: 1 open, 2 merged." */
export function describePullRequests(pullRequests: Pick<PullRequest, 'state'>[]): string {
  const outcomes = pullRequests.map(({ state }) => ({ outcome: state }));
  return tally(outcomes, 'pull request', ['open', 'merged', 'closed']);
}

function tally(items: { outcome: string }[], noun: string, words: readonly string[], plural?: string): string {
  const counts = words.flatMap((word) => {
    const { length } = items.filter(({ outcome }) => outcome === word);
    return length > 0 ? `${formatNumber(length)} ${spaced(word)}` : [];
  });
  return `${counted(items.length, noun, plural)}: ${counts.join(', ')}.`;
}

/** "40 repositories: 38 complete, 2 failed." */
export function describeRuns(runs: Pick<MemberReport, 'status'>[]): string {
  const outcomes = runs.map(({ status }) => ({ outcome: status }));
  return tally(outcomes, 'repository', RUN_ORDER, 'repositories');
}

function listsOfCampaign({ runs, groups = [] }: Report): OutcomeList[] {
  if (!runs) return [];
  const shared = groups.filter(({ repositories }) => repositories.length > 1);
  const ofRun = ({ status, repository, run, reason }: MemberReport): Outcome => ({
    word: status,
    tone: status === 'complete' ? 'good' : status === 'failed' ? 'bad' : 'caution',
    subject: run ?? repository,
    reason,
    quotes: [],
  });
  const ofGroup = ({ severity, check, cwe, title, findings, repositories }: FindingGroup): Outcome => ({
    word: severity,
    tone: 'caution',
    subject: `${check}${cwe ? ` (CWE-${cwe})` : ''}, such as: ${title}`,
    reason: `${counted(findings.length, 'finding')}, in ${someOf(repositories)}.`,
    quotes: [],
  });
  const across = `${counted(shared.length, 'kind')} of finding in more than one repository.`;
  return [
    ...(shared.length > 0 ? [{ title: 'Across repositories', tally: across, outcomes: shared.map(ofGroup) }] : []),
    {
      title: 'Repositories',
      tally: describeRuns(runs),
      outcomes: RUN_ORDER.toReversed().flatMap((wanted) => runs.filter(({ status }) => status === wanted).map(ofRun)),
    },
  ];
}

export function outcomeLists(report: Report): OutcomeList[] {
  return [listsOfCampaign, listOfPullRequests, listOfFixes, listOfAlerts, listOfEarlierFindings].flatMap((listOf) =>
    listOf(report),
  );
}

/** Those that need a person come first. */
function listOfPullRequests({ pullRequests = [] }: Report): OutcomeList[] {
  if (pullRequests.length === 0) return [];
  const outcomes = pullRequests.toSorted((a, b) => urgencyOf(b) - urgencyOf(a)).map(outcomeOfPullRequest);
  return [{ title: 'Pull requests', tally: describePullRequests(pullRequests), outcomes }];
}

function listOfFixes({ fixes }: Report): OutcomeList[] {
  return fixes ? [{ title: 'Fixes', tally: describeFixes(fixes), outcomes: outcomesOfFixes(fixes) }] : [];
}

/** Confirmed alerts are among the findings, and not listed twice. */
function listOfAlerts({ alerts, dropped }: Report): OutcomeList[] {
  if (!alerts) return [];
  const guards = new Map(dropped.map(({ id, verdict }) => [id, verdict?.evidence]));
  const ofAlert = ({ outcome, rule, path, line, reason, finding = '' }: Alert): Outcome => ({
    word: spaced(outcome),
    tone: outcome === 'refuted' ? 'good' : 'caution',
    subject: `${path}${line ? `:${line}` : ''} ${rule}`.trim(),
    reason,
    quotes: (outcome === 'refuted' && guards.get(finding)) || [],
  });
  const outcomes = worstFirst(alerts, alertOutcomes.slice(1)).map(ofAlert);
  return [{ title: 'Alerts', tally: describeAlerts(alerts), outcomes }];
}

function listOfEarlierFindings({ comparison }: Report): OutcomeList[] {
  if (!comparison) return [];
  const gone = comparison.findings.filter(({ fate }) => fate === 'fixed');
  const unknown = comparison.findings.filter(({ fate }) => fate === 'not_rechecked');
  const ofFinding = ({ id, fate, title, reason, verdict }: Compared): Outcome => ({
    word: fate === 'fixed' ? 'fixed' : 'unknown',
    tone: fate === 'fixed' && verdict?.verdict !== 'confirmed' ? 'good' : 'caution',
    subject: `${id} ${title}`,
    reason,
    quotes: verdict?.evidence ?? [],
  });
  const outcomes = [...gone, ...unknown].map(ofFinding);
  const tally = `Of the findings of ${comparison.before.run}: ${formatNumber(gone.length)} fixed, ${formatNumber(unknown.length)} not rechecked.`;
  return outcomes.length > 0 ? [{ title: 'Not reported again', tally, outcomes }] : [];
}

function urgencyOf({ state, needs, problem }: PullRequest): number {
  return needs ? 3 : problem ? 2 : Number(state === 'open');
}

export function outcomeOfPullRequest({ url, branch, state, needs, problem, updates }: PullRequest): Outcome {
  const reason = [
    `From ${branch}${updates ? `, updated ${counted(updates, 'time')}` : ''}.`,
    needs && `It needs a person. ${needs}`,
    problem && `The last look at it failed, and it will be looked at again. ${problem}`,
  ];
  const tone = needs ? 'bad' : state === 'merged' ? 'good' : 'caution';
  return { word: state, tone, subject: url, reason: reason.filter(Boolean).join(' '), quotes: [] };
}

export function outcomesOfFixes(fixes: Fix[]): Outcome[] {
  return worstFirst(fixes, fixOutcomes).map(outcomeOfFix);
}

export function outcomeOfFix({ finding, title, outcome, reason }: Fix): Outcome {
  const tones = { proven: 'good', fixed: 'caution', not_fixed: 'bad' } as const;
  return { word: spaced(outcome), tone: tones[outcome], subject: `${finding} ${title}`, reason, quotes: [] };
}

function worstFirst<T extends { outcome: string }>(items: T[], words: readonly string[]): T[] {
  return words.toReversed().flatMap((word) => items.filter(({ outcome }) => outcome === word));
}
