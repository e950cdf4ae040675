import type {
  Assignment,
  LeadTask,
  LeadWork,
  ReportingWork,
  ResearcherTask,
  Result,
  Task,
  Work,
} from '../contracts/agent.ts';
import type { Bill } from '../contracts/journal.ts';
import { type Manifest, spentAtLaunch } from '../contracts/manifest.ts';
import type { BatchRecord } from '../contracts/protocol/fan-out.ts';
import { NOTHING, plus, type Spend } from '../contracts/protocol/spending.ts';
import { unusedOf } from '../models/bill.ts';

/** An agent that a run has planned, and its result if it has ended. */
export interface Entry<T extends Task = Task, W extends Work = Work> {
  task: Assignment<T>;
  batch: BatchRecord;
  result: Result<W> | undefined;
  /** Absent until it has begun. */
  bill: Bill | undefined;
}

/** Every agent of a run, in plan order. All that a run knows is derived from it. */
export type Ledger = readonly Entry[];

/** A role's agents, under the types of its task and its work. */
export function entriesOf<T extends Task, W extends Work>(ledger: Ledger, role: T['role']): Entry<T, W>[] {
  return ledger.filter((entry): entry is Entry<T, W> => entry.task.role === role);
}

export const leadsOf = (ledger: Ledger) => entriesOf<LeadTask, LeadWork>(ledger, 'lead');
export const researchersOf = (ledger: Ledger) => entriesOf<ResearcherTask, ReportingWork>(ledger, 'researcher');

export function isReporting(result: Result): result is Result<ReportingWork> {
  return 'findings' in result;
}

export function isDone({ result }: Entry): boolean {
  return result?.status === 'done';
}

export function resultsOf<W extends Work>(entries: readonly Entry<Task, W>[]): Result<W>[] {
  return entries.flatMap(({ result }) => result ?? []);
}

/** The lead's last word, unless it failed to give one. */
export function lastDecision(ledger: Ledger): Result<LeadWork> | undefined {
  const last = leadsOf(ledger).at(-1);
  return last && isDone(last) ? last.result : undefined;
}

/** For each question, the latest agent that was asked it. */
export function researchOf(ledger: Ledger): Entry<ResearcherTask, ReportingWork>[] {
  return [...new Map(researchersOf(ledger).map((entry) => [topicOf(entry.task), entry])).values()];
}

/** The same words about other files are another question. */
export function topicOf({ question, spans, panelist }: ResearcherTask): string {
  return JSON.stringify([question, spans.map(({ path }) => path).sort(), panelist?.index]);
}

/** What the journals have been charged, and the part of that which no call is known to have used. */
export function spendingOf({ ledger, manifest }: { ledger: Ledger; manifest: Manifest }): {
  spent: Spend;
  unused: Spend;
} {
  const bills = ledger.flatMap(({ bill }) => bill ?? []);
  const spent = bills.map(({ charged }) => charged).reduce(plus, spentAtLaunch(manifest));
  return { spent, unused: bills.map(unusedOf).reduce(plus, NOTHING) };
}
