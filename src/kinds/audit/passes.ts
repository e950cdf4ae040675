import { agentName } from '../../agents/planning/assign.ts';
import type { ReportingWork } from '../../contracts/agent.ts';
import { countBy, counted, groupBy } from '../../contracts/collections.ts';
import type { Finding } from '../../contracts/findings.ts';
import type { Pass } from '../../contracts/report.ts';
import { addUsage, NO_USAGE } from '../../models/bill.ts';
import { type Entry, isDone, type Ledger } from '../../record/ledger.ts';
import { lenses } from './lenses.ts';
import { type AuditorTask, auditorsOf } from './types.ts';

const FIRST_PASS = 'first reading';
const LATER_PASSES: string[] = [...lenses, 'variants', 'leads', 'follow-up'];

/** What each pass added, and what it cost. A verifier counts toward the pass before it, and the lead toward none. */
export function passesOf(ledger: Ledger, findings: Finding[]): Pass[] {
  let name = FIRST_PASS;
  const agents = ledger.flatMap(({ task, batch, bill }, order) => {
    if (task.role === 'lead') return [];
    if (task.role !== 'verifier') name = LATER_PASSES.includes(batch.phase) ? batch.phase : FIRST_PASS;
    return { agent: task.agent, order, pass: name, bill };
  });
  const byName = new Map(agents.map((each) => [each.agent, each]));
  // What a rule matched was there to be found from the start.
  const finderOf = ({ sources }: Finding) =>
    sources.map((source) => byName.get(source) ?? { order: -1, pass: FIRST_PASS }).sort((a, b) => a.order - b.order)[0];
  const added = new Map(countBy(findings, (finding) => finderOf(finding)?.pass ?? FIRST_PASS));
  return [...groupBy(agents, ({ pass }) => pass)].map(([pass, group]) => {
    const usage = group.flatMap(({ bill }) => Object.values(bill?.byModel ?? {})).reduce(addUsage, NO_USAGE);
    const { calls, inputTokens, outputTokens, costUsd } = usage;
    return { name: pass, added: added.get(pass) ?? 0, calls, tokens: inputTokens + outputTokens, costUsd };
  });
}

/** The auditors of the later passes. A second try stands for the first. */
export function latestOfPasses(ledger: Ledger): Entry<AuditorTask, ReportingWork>[] {
  const entries = auditorsOf(ledger).filter(({ task }) => task.lens);
  return [...new Map(entries.map((entry) => [agentName(entry.task), entry])).values()];
}

export function passGaps(ledger: Ledger): string[] {
  const unfinished = latestOfPasses(ledger).filter((entry) => !isDone(entry));
  return [...groupBy(unfinished, ({ task }) => `${task.lens}`)].map(([lens, group]) => {
    const cause = group.findLast(({ result }) => result)?.result?.stop?.message ?? 'not reached';
    return `The pass "${lens}" did not finish ${counted(group.length, 'unit')}: ${cause}.`;
  });
}
