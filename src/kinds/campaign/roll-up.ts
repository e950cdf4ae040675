// A campaign's report, from those of its runs. Ids and paths start with their repository's name.

import { severities } from '../../contracts/choices.ts';
import { counted, groupBy, sum, uniqueBy } from '../../contracts/collections.ts';
import type { Comparison, RunFigures } from '../../contracts/comparison.ts';
import type { Finding } from '../../contracts/findings.ts';
import { hasEnded, type RunState } from '../../contracts/protocol/run-state.ts';
import { NOTHING, plus } from '../../contracts/protocol/spending.ts';
import type { FindingGroup, MemberReport, Report, UsageLine } from '../../contracts/report.ts';
import { addUsage, NO_USAGE } from '../../models/bill.ts';
import { RecordReader, type RunRecord } from '../../record/record.ts';
import { totalsOf } from '../../record/report.ts';
import { reportAt } from '../../record/runs.ts';
import { isGap } from '../../reports/wording.ts';
import { findMember } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import type { Kind } from '../kind.ts';
import { type CampaignRepository, campaignOf, describeSource } from './types.ts';
import { within } from './within.ts';

const GAPS_A_RUN = 3;

/** `own` is the report of the campaign's own record, which holds no agent. */
export async function rollUp(each: Kind, own: Report, record: RunRecord, state: RunState): Promise<Report> {
  const runs: MemberReport[] = [];
  const reports: Report[] = [];
  for (const repository of campaignOf(record.manifest).repositories) {
    const [row, report] = await readMember(each, record, state, repository);
    runs.push(row);
    if (!report) continue;
    // The files that are no gap would make the report as large as all its runs' together.
    const files = report.coverage.files.filter(({ status }) => isGap(status));
    reports.push(within(repository.name, { ...report, coverage: { files } }));
  }
  const all = <T>(pick: (report: Report) => T[] | undefined) => reports.flatMap((report) => pick(report) ?? []);
  const findings = all(({ findings }) => findings).sort((a, b) => rankOf(a) - rankOf(b));
  const breakdown = addLines(all(({ usage }) => usage.breakdown));
  const gaps = [...own.gaps, ...runs.flatMap((row) => gapOf(row, state))];
  const pullRequests = all((report) => report.pullRequests);
  const refusedDecisions = all((report) => report.refusedDecisions);
  const comparison = comparisonOf(own.run, reports);
  return {
    ...own,
    status: own.status === 'complete' && gaps.length > 0 ? 'incomplete' : own.status,
    gaps,
    notices: [],
    runs,
    checks: uniqueBy(
      all(({ checks }) => checks),
      ({ id }) => id,
    ),
    findings,
    groups: groupsOf(findings),
    dropped: all(({ dropped }) => dropped),
    coverage: { files: all(({ coverage }) => coverage.files) },
    depth: reports[0]?.depth,
    openQuestions: all(({ openQuestions }) => openQuestions),
    actions: all(({ actions }) => actions),
    ...(pullRequests.length > 0 && { pullRequests }),
    ...(refusedDecisions.length > 0 && { refusedDecisions }),
    ...(comparison && { comparison }),
    usage: { ...breakdown.reduce(addUsage, NO_USAGE), breakdown },
    charged: reports.some(({ charged }) => charged) ? reports.map(chargeOf).reduce(plus, NOTHING) : undefined,
  };
}

async function readMember(
  kind: Kind,
  { manifest, store }: RunRecord,
  campaign: RunState,
  repository: CampaignRepository,
): Promise<[MemberReport, Report?]> {
  const { name } = repository;
  const { problem, status: told } = campaign.members?.find((member) => member.name === name) ?? {};
  const damage: string[] = [];
  const member = await unlessDamaged(findMember(store, manifest, name), damage);
  const state = member && (await unlessDamaged(readState(store, member), damage));
  const head = { run: member?.run ?? null, repository: name, source: describeSource(repository) };
  if (!member || !state || state.revision === 0) {
    const reason = damage[0] ?? problem;
    const ended = told === 'complete' && problem ? told : 'failed';
    const starting = member && campaign.status === 'running' ? 'running' : 'pending';
    return [{ ...head, status: reason ? ended : starting, reason: reason ?? '', findings: 0, tokens: 0, costUsd: 0 }];
  }
  // A run cannot say that its host has gone, and the campaign's state has been told.
  const isInterrupted = state.status === 'running' && campaign.status !== 'running';
  const seen: RunState = isInterrupted
    ? { ...state, status: 'paused', pause: { cause: 'person', message: 'It was interrupted.' } }
    : state;
  const report = await reportAt(kind, new RecordReader(store, member), seen);
  const { findings, tokens, costUsd } = totalsOf(report);
  const gaps = report.gaps.map((gap) => gap.replaceAll(`resume ${member.run}`, `resume ${manifest.run}`));
  const reason = problem ?? (gaps.length > 0 ? gaps.slice(0, GAPS_A_RUN).join(' ') : kind.wording.outcome(report));
  return [{ ...head, status: problem ? 'failed' : report.status, reason, findings, tokens, costUsd }, report];
}

/** While a campaign goes on, the repositories that are not done are no news. */
function gapOf({ repository, status, reason }: MemberReport, campaign: RunState): string[] {
  if (status === 'complete') return [];
  if (status === 'pending') return hasEnded(campaign.status) ? [`${repository} was not started.`] : [];
  if (!hasEnded(status) && !hasEnded(campaign.status)) return [];
  return [`${repository} ${status === 'failed' ? 'has failed' : `is ${status}`}: ${reason}`];
}

/** One check and one class of weakness. Those in the most repositories come first, within a severity. */
function groupsOf(findings: Finding[]): FindingGroup[] {
  const groups = [...groupBy(findings, ({ check, cwe }) => `${check} ${cwe}`).values()].flatMap((same) => {
    const [worst] = same;
    if (!worst) return [];
    const repositories = [...new Set(same.flatMap(({ repository }) => repository ?? []))].sort();
    const { check, cwe, severity, title } = worst;
    return { check, cwe, severity, title, repositories, findings: same.map(({ id }) => id) };
  });
  return groups.sort((a, b) => rankOf(a) - rankOf(b) || b.repositories.length - a.repositories.length);
}

function comparisonOf(run: string, reports: Report[]): Comparison | undefined {
  const compared = reports.flatMap(({ comparison }) => comparison ?? []);
  if (compared.length === 0) return undefined;
  const before = compared.map((each) => each.before);
  const after = compared.map((each) => each.after);
  return {
    before: addFigures(counted(compared.length, 'earlier run'), before),
    after: addFigures(run, after),
    findings: compared.flatMap(({ findings }) => findings),
  };
}

function addFigures(run: string, all: RunFigures[]): RunFigures {
  const files: Record<string, number> = {};
  for (const [status, count] of all.flatMap((each) => Object.entries(each.files)))
    files[status] = (files[status] ?? 0) + count;
  return {
    run,
    status: all.find(({ status }) => status !== 'complete')?.status ?? 'complete',
    files,
    calls: sum(all, ({ calls }) => calls),
    reusedCalls: sum(all, ({ reusedCalls }) => reusedCalls),
    tokens: sum(all, ({ tokens }) => tokens),
    costUsd: all.some(({ costUsd }) => costUsd === null) ? null : sum(all, ({ costUsd }) => costUsd ?? 0),
  };
}

/** One line for each phase, role and model. */
function addLines(lines: UsageLine[]): UsageLine[] {
  const groups = groupBy(lines, ({ phase, role, model }) => JSON.stringify([phase, role, model]));
  return [...groups.values()].map((same) => same.reduce((all, line) => ({ ...line, ...addUsage(all, line) })));
}

function chargeOf(report: Report) {
  const { tokens, costUsd, charged } = totalsOf(report);
  return charged ?? { tokens, usd: costUsd ?? 0 };
}

function rankOf({ severity }: Pick<Finding, 'severity'>): number {
  return severities.indexOf(severity);
}
