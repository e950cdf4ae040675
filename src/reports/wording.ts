// What every format says about a report, so that they all say the same. The results are plain text, not yet escaped.

import { severities } from '../contracts/choices.ts';
import { counted, groupBy, someOf } from '../contracts/collections.ts';
import type { Absence, DroppedFinding, Evidence, Finding } from '../contracts/findings.ts';
import { lastNameIn } from '../contracts/paths.ts';
import type { RunStatus } from '../contracts/protocol/run-state.ts';
import type { Spend } from '../contracts/protocol/spending.ts';
import type { ActionReport, FileCoverage, FileStatus, Report } from '../contracts/report.ts';
import type { KindWords, RunSummary } from '../contracts/summary.ts';
import { describeAlerts } from './outcomes.ts';
import { capitalize, formatNumber, formatUsd } from './text.ts';

export type Tone = 'good' | 'caution' | 'bad';

const GAP_STATUSES: FileStatus[] = ['failed', 'partial', 'pending'];
const STATUS_ORDER: FileStatus[] = [...GAP_STATUSES, 'reviewed', 'migrated', 'unchanged', 'scanned', 'excluded'];

const statusWords: Record<RunStatus, string> = {
  running: 'still running',
  waiting: 'waiting for a decision',
  paused: 'paused',
  complete: 'complete',
  incomplete: 'incomplete',
  cancelled: 'cancelled',
  failed: 'failed',
};

const waitWords = { 'rate limit': 'waiting for a rate limit to lift', merge: 'following its pull requests' };

const droppedWords: Record<DroppedFinding['by'], string> = {
  evidence: 'without true evidence',
  auditor: 'dismissed by an auditor',
  verifier: 'refuted by a verifier',
  lead: 'set aside by the lead',
  person: 'dismissed by a person',
  scope: 'outside --since',
};

const decisionWords = { approve: 'Approved', reject: 'Rejected', revise: 'Sent back', decide: 'Decided' };

/** "Audit complete", "Audit paused, rules only". */
export function headline(report: Report, { modelBenefit }: KindWords): string {
  const status = report.status === 'complete' && !isWhole(report) ? 'incomplete' : report.status;
  const waitsFor = waitOf(report);
  return `${capitalize(report.kind)} ${waitsFor ? waitWords[waitsFor] : statusWords[status]}${report.mode === 'rules' && modelBenefit ? ', rules only' : ''}`;
}

/** "Audit of shop". */
export function titleOf({ kind, path }: Pick<RunSummary, 'kind' | 'path'>): string {
  return `${capitalize(kind)} of ${lastNameIn(path)}`;
}

/** What a run waits for, where that is no decision. */
export function waitOf({ status, actions, pullRequests = [] }: Report): keyof typeof waitWords | undefined {
  const has = (wanted: ActionReport['status']) => actions.some((action) => action.status === wanted);
  if (status !== 'waiting' || has('requested')) return undefined;
  if (has('approved') || has('executing')) return 'rate limit';
  return pullRequests.some(({ state }) => state === 'open') ? 'merge' : undefined;
}

/** Whether the run did all that it set out to do. */
export function isWhole(report: Report): boolean {
  return report.status === 'complete' && report.gaps.length === 0 && gapFiles(report).length === 0;
}

/** Only a whole run in which a model read the code, and found nothing, may look like good news. */
export function toneOf(report: Report): Tone {
  if (report.status === 'failed') return 'bad';
  if (report.answer) return isWhole(report) && report.answer.answered ? 'good' : 'caution';
  if (report.filteredBy) return 'caution';
  return isWhole(report) && report.mode === 'model' && report.findings.length === 0 ? 'good' : 'caution';
}

/** "3 findings: 1 high, 2 low", or what it means that there are none. */
export function describeFindings(report: Report): string {
  const { findings, mode, filteredBy, alerts } = report;
  if (filteredBy) return report.summary;
  if (alerts)
    return `${describeAlerts(alerts)}${findings.length > 0 ? ` That leaves ${counted(findings.length, 'finding')}.` : ''}`;
  if (hadNothingToDo(report)) return 'Nothing in scope has changed.';
  if (findings.length === 0) {
    if (!isWhole(report))
      return 'No findings so far, but the run did not cover everything: this is not a clean result.';
    return mode === 'rules' ? 'No rule matched. No model read the code: this is not a clean result.' : 'No findings.';
  }
  const counts = groupBySeverity(findings).map(([severity, group]) => `${formatNumber(group.length)} ${severity}`);
  const unconfirmed = mode === 'model' ? findings.filter((finding) => finding.status !== 'confirmed').length : 0;
  const caveat = unconfirmed > 0 ? ` (${formatNumber(unconfirmed)} not confirmed)` : '';
  return `${counted(findings.length, findingNoun(report))}: ${counts.join(', ')}${caveat}.`;
}

function hadNothingToDo(report: Report): boolean {
  const { runs, findings, coverage, usage } = report;
  if (!isWhole(report) || runs || findings.length > 0 || usage.calls + usage.reusedCalls > 0) return false;
  return coverage.files.every(({ status }) => status === 'excluded');
}

export function findingNoun({ mode }: Report): string {
  return mode === 'rules' ? 'candidate' : 'finding';
}

export function noticesOf({ mode, notices }: Report): string[] {
  if (mode === 'model' || notices.some((notice) => /\bmodel\b/i.test(notice))) return notices;
  return ['No model was used. Only rules ran, and nobody has judged their matches.', ...notices];
}

/** What was looked at, as label and value. */
export function factsOf(report: Report): [string, string][] {
  const { run, playbook, target, answer, createdAt } = report;
  const depth = report.depth && report.mode === 'model' ? `, ${report.depth}` : '';
  const commit = target.commit ? ` at ${target.commit.slice(0, 10)}` : report.runs ? '' : ', with no commit';
  return [
    ['Scope', describeScope(report)],
    ['Target', target.path + commit],
    ['Date', createdAt ? `${createdAt.slice(0, 16).replace('T', ' ')} UTC` : 'unknown'],
    answer ? ['Question', answer.question.replace(/\s+/g, ' ')] : ['Playbook', playbook + depth],
    ['Run', run],
  ];
}

/** "60 of 1,946 files, by --include src/api". */
export function describeScope({ coverage: { files }, narrowedBy = [], runs }: Report): string {
  const inScope = files.filter(({ status }) => status !== 'excluded').length;
  const byPlaybook = files.some(({ status, reason }) => status === 'excluded' && reason.includes('playbook'));
  const causes = narrowedBy.filter((cause) => cause.startsWith('--') || byPlaybook);
  const limits = causes.length > 0 ? `, by ${someOf(causes, 4)}` : '';
  if (runs) return `${counted(runs.length, 'repository', 'repositories')}${limits}`;
  return `${formatNumber(inScope)} of ${counted(files.length, 'file')}${limits}`;
}

/** The groups that are not empty, most severe first. */
export function groupBySeverity<T extends Finding>(findings: readonly T[]): [T['severity'], T[]][] {
  return inOrder(severities, findings, (finding) => finding.severity);
}

/** A question's findings are its researchers' notes, which have no severity, and nothing to fix or verify. */
export function findingGroups({ findings, answer }: Report): [Finding['severity'], Finding[]][] {
  return answer ? [] : groupBySeverity(findings);
}

export function prioritiesOf({ priorities, findings, answer }: Report): Finding[] {
  if (answer) return [];
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  return priorities.flatMap((id) => byId.get(id) ?? []);
}

/** The check, with its weakness class if it has one, and how the finding stands to the baseline if there is one. */
export function checkLabel({ checks }: Report, { check, fate, cwe: own }: Finding): string {
  const cwe = own ?? checks.find(({ id }) => id === check)?.cwe;
  const label = cwe ? `${check} (CWE-${cwe})` : check;
  return fate ? `${label} · ${fate}` : label;
}

/** How far a finding can be trusted, in a word or two, and why. */
export function verdictLabel({ status, verdict, basis }: Finding): { label: string; reason: string } {
  if (verdict) return { label: `Verifier ${verdict.verdict}${basis ? ` (${basis})` : ''}`, reason: verdict.reason };
  if (status === 'candidate') return { label: 'Candidate', reason: "a rule's match that no model has judged" };
  if (status === 'unverified') return { label: 'Unverified', reason: 'no verifier gave a verdict' };
  return { label: 'Confirmed', reason: 'no reason was recorded' };
}

export function placeOf({ path, startLine, endLine, page, ocr }: Omit<Evidence, 'role'>): string {
  if (page) return `${path}, page ${page}${ocr ? ' (OCR)' : ''}`;
  return `${path}:${startLine}${endLine > startLine ? `-${endLine}` : ''}`;
}

/** A report may come from a file, so only a plain web address counts. */
export function webAddressOf({ url = '' }: Pick<Evidence, 'url'>): string | undefined {
  return /^https?:\/\/[\w.:/%~!*'#-]+$/.test(url) ? url : undefined;
}

export function describeAbsence({ pattern, glob }: Absence): string {
  return `A search for /${pattern}/ in ${glob ?? 'all files'} found nothing.`;
}

/** "3 dropped: 1 without true evidence, 2 refuted by a verifier." */
export function describeDropped({ dropped }: Report): string {
  const droppers = [...new Set(dropped.map(({ by }) => by))];
  const counts = inOrder(droppers, dropped, ({ by }) => by).map(
    ([by, group]) => `${formatNumber(group.length)} ${droppedWords[by]}`,
  );
  return `${formatNumber(dropped.length)} dropped: ${counts.join(', ')}.`;
}

export function whyDropped({ by, reason }: DroppedFinding): string {
  return `${capitalize(droppedWords[by])}: ${reason}`;
}

/** "120 files: 2 failed, 100 reviewed, 18 excluded." */
export function describeCoverage(report: Report): string {
  if (report.runs)
    return `Each repository's own report lists its files. Gaps among them: ${formatNumber(gapFiles(report).length)}.`;
  const counts = filesByStatus(report).map(([status, files]) => `${formatNumber(files.length)} ${status}`);
  return counts.length ? `${counted(report.coverage.files.length, 'file')}: ${counts.join(', ')}.` : 'No files yet.';
}

/** Gaps first. */
export function filesByStatus({ coverage }: Pick<Report, 'coverage'>): [FileStatus, FileCoverage[]][] {
  return inOrder(STATUS_ORDER, coverage.files, (file) => file.status);
}

export function gapFiles({ coverage }: Report): FileCoverage[] {
  return inOrder(GAP_STATUSES, coverage.files, (file) => file.status).flatMap(([, files]) => files);
}

export function isGap(status: FileStatus): boolean {
  return GAP_STATUSES.includes(status);
}

/** The commonest reason first. */
export function byReason(files: readonly FileCoverage[]): [string, FileCoverage[]][] {
  return [...groupBy(files, (file) => file.reason)].sort(([, a], [, b]) => b.length - a.length);
}

/** One that lapsed before anyone decided it is recorded as failed, but was never tried. */
export function actionStatusOf({ status, decision }: Pick<ActionReport, 'status' | 'decision'>): string {
  return status === 'failed' && !decision ? 'withdrawn' : status;
}

/** What became of an action, a sentence each. */
export function actionHistory({ decision, signatures, outcome }: ActionReport): string[] {
  const note = decision?.note ? `: ${decision.note}` : '';
  return [
    decision && `${decisionWords[decision.decision ?? 'decide']} by ${decision.by} at ${decision.at}${note}`,
    ...(signatures?.given ?? []).map((each) => {
      const own = each.note && each.note !== decision?.note ? `: ${each.note}` : '';
      return `${each.by} signed to ${each.decision} it at ${each.at}, with the key ${each.key}${own}`;
    }),
    signatures?.needed && `It needs ${describeNeeded(signatures)}.`,
    outcome,
  ].flatMap((line) => line || []);
}

export function describeNeeded({ needed, given }: NonNullable<ActionReport['signatures']>): string {
  return counted(needed, given.length > 0 ? 'more signature' : 'signature');
}

export function describeUsage({ usage, charged }: Pick<Report, 'usage' | 'charged'>): string {
  if (usage.calls + usage.reusedCalls === 0) return 'No model calls.';
  const aside = (count: number, words: string) => (count > 0 ? ` (${formatNumber(count)} ${words})` : '');
  const cachedShare = Math.round((100 * usage.cachedInputTokens) / usage.inputTokens);
  return [
    counted(usage.calls, 'call') + aside(usage.estimatedCalls, 'counted by estimate'),
    ...(usage.reusedCalls > 0 ? [`${formatNumber(usage.reusedCalls)} reused`] : []),
    `${formatNumber(usage.inputTokens)} tokens in${aside(usage.cachedInputTokens, `cached, ${cachedShare}%`)}`,
    `${formatNumber(usage.outputTokens)} out`,
    formatUsd(usage.costUsd) + (charged ? `. ${describeCharge(charged)}` : ''),
  ].join(', ');
}

export function describeCharge({ tokens, usd }: Spend): string {
  const amount = `${formatNumber(tokens)} tokens${usd > 0 ? `, ${formatUsd(usd)}` : ''}`;
  return `The budget counts ${amount}, since a call that was cut off is charged at its worst case.`;
}

/** The head, then a row for each line of the breakdown. The first three columns are text, the rest figures. */
export function usageTable({ usage }: Report): string[][] {
  const rows = usage.breakdown.map((line) => [
    ...[line.phase, line.role, line.model],
    ...[line.calls, line.reusedCalls, line.inputTokens, line.cachedInputTokens, line.outputTokens].map(formatNumber),
    line.costUsd === null ? 'unknown' : formatUsd(line.costUsd),
  ]);
  return [['Phase', 'Role', 'Model', 'Calls', 'Reused', 'Tokens in', 'Cached', 'Tokens out', 'Cost'], ...rows];
}

function inOrder<K, T>(keys: readonly K[], items: readonly T[], keyOf: (item: T) => K): [K, T[]][] {
  const groups = keys.map((key): [K, T[]] => [key, items.filter((item) => keyOf(item) === key)]);
  return groups.filter(([, group]) => group.length > 0);
}
