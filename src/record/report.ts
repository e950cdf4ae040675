import { counted, groupBy, someOf, uniqueBy } from '../contracts/collections.ts';
import { checksOf, type Manifest } from '../contracts/manifest.ts';
import type { Lesson } from '../contracts/memory.ts';
import type { Action } from '../contracts/protocol/actions.ts';
import type { RunState, RunStatus, Totals } from '../contracts/protocol/run-state.ts';
import type { ActionReport, Report, UsageLine } from '../contracts/report.ts';
import { againstBaseline } from '../findings/compare.ts';
import { idsOf } from '../findings/identity.ts';
import type { Kind } from '../kinds/kind.ts';
import { addUsage, NO_USAGE, unusedOf } from '../models/bill.ts';
import { coverageOfExcluded } from '../plan/scope.ts';
import { unlessDamaged } from '../store/store.ts';
import { byPath, fileAt } from '../workspace/file-list.ts';
import { signaturesOf } from './actions.ts';
import { type Assessment, assess, leadGaps } from './assessment.ts';
import { forHandover, ownersFinder } from './handover.ts';
import { isReporting, type Ledger, resultsOf, spendingOf } from './ledger.ts';
import type { RecordReader, RunRecord } from './record.ts';

const LOST_JOURNALS = 'Journals are missing from the store, so the run has spent more than its usage shows.';

/** The report of a run as it stands, from its record alone. What is damaged is left out, and named as a gap. */
export async function compileReport(kind: Kind, reader: RecordReader, state: RunState): Promise<Report> {
  const record = await reader.readWhatIsSound(state);
  const baseline = await unlessDamaged(reader.baseline(), record.damage);
  const assessment = await assess(kind, record);
  const ownersOf = await ownersFinder(record);
  const report = forHandover(buildReport(record, assessment, state), record.manifest, ownersOf);
  return kind.rollUp?.(report, record, state) ?? againstBaseline(report, baseline, assessment.rechecks);
}

/** A run that reached its end is complete only if nothing is missing. */
function buildReport(record: RunRecord, assessment: Assessment, state: RunState): Report {
  const { manifest, scope, ledger } = record;
  const accounted = assessment.files.toSorted(byPath);
  const files = accounted.concat(coverageOfExcluded(scope).filter(({ path }) => !fileAt(accounted, path)));
  const refused = state.decisions.flatMap(({ action, decision, by, at, refused: reason }) =>
    reason ? { action, decision, by, at, reason } : [],
  );
  const { playbook, path } = manifest.request;
  const { origin, tree } = manifest.snapshot;
  const gaps = [...stateGaps(state), ...record.damage, ...assessment.gaps, ...leadGaps(ledger)];
  const status: RunStatus = state.status === 'complete' && gaps.length > 0 ? 'incomplete' : state.status;
  const { decision } = assessment;
  const reported = new Map(assessment.findings.flatMap((finding) => idsOf(finding).map((id) => [id, finding.id])));
  const breakdown = [...launchLines(manifest), ...usageLines(ledger)];
  const billed = spendingOf(record).spent;
  const hasLostCalls = ledger.some(({ bill }) => bill && unusedOf(bill).tokens > 0);
  // An agent that could not be run is charged with no journal, and its error says so.
  const hasLostJournals = state.spent.tokens > billed.tokens && state.errors.length === 0;
  const charged = hasLostJournals ? state.spent : billed;
  const lessons = suggestedLessons(manifest, ledger);
  return {
    format: 1,
    run: manifest.run,
    ...headOf(manifest),
    kind: playbook.kind,
    mode: manifest.models ? 'model' : 'rules',
    status,
    summary: decision?.summary ?? assessment.summary,
    playbook: playbook.name,
    target: { path, prefix: origin.prefix, commit: origin.commit, tree },
    gaps,
    notices: [
      ...assessment.notices,
      ...journalNotices(ledger),
      ...(hasLostJournals ? [LOST_JOURNALS] : []),
      ...lessonNotices(lessons.length, manifest.run),
    ],
    checks: checksOf(manifest).map(({ id, severity, description, cwe }) => ({ id, severity, description, cwe })),
    findings: assessment.findings,
    priorities: [...new Set(decision?.priorities.flatMap((id) => reported.get(id) ?? []))],
    dropped: assessment.dropped,
    ...(assessment.alerts && { alerts: assessment.alerts, scanners: assessment.scanners }),
    ...(assessment.fixes && { fixes: assessment.fixes }),
    coverage: { files: files.sort(byPath), entryPoints: assessment.entryPoints },
    depth: manifest.depth,
    survey: assessment.survey,
    passes: assessment.passes,
    openQuestions: assessment.openQuestions,
    followUps: assessment.followUps,
    artifacts: [...(assessment.artifacts ?? []), ...resultsOf(ledger).flatMap((result) => result.artifacts)],
    actions: state.actions.map((action) => ({ ...actionReport(action), ...signaturesOf(manifest, action) })),
    ...(assessment.pullRequests && { pullRequests: assessment.pullRequests }),
    ...(refused.length > 0 && { refusedDecisions: refused }),
    ...(assessment.output !== undefined && { output: assessment.output }),
    ...(assessment.answer && { answer: assessment.answer }),
    ...(assessment.tests && { tests: assessment.tests }),
    usage: { ...breakdown.reduce(addUsage, NO_USAGE), breakdown },
    ...((hasLostJournals || hasLostCalls) && { charged }),
    ...(lessons.length > 0 && { lessons }),
  };
}

/** When a run was launched, and what narrowed it. */
export function headOf({ createdAt, request }: Manifest): Pick<Report, 'createdAt' | 'narrowedBy'> {
  const { since, include, exclude, playbook, mends, alerts } = request;
  const narrowedBy = [
    since && `--since ${since.ref}`,
    alerts && '--alerts',
    mends && `--from ${mends.run}`,
    ...include.map((glob) => `--include ${glob}`),
    ...exclude.map((glob) => `--exclude ${glob}`),
    (playbook.files || playbook.exclude.length > 0) && "the playbook's globs",
  ].flatMap((limit) => limit || []);
  return { createdAt, narrowedBy };
}

function actionReport({ id, digest, kind, status, title, decision, outcome, undoRefused }: Action): ActionReport {
  const told = undoRefused ? `${outcome} Not undone: ${undoRefused}` : outcome;
  return { id, digest, kind, status, title, decision, outcome: told };
}

function stateGaps({ status, pause, errors, run }: RunState): string[] {
  const halts: Partial<Record<RunStatus, string>> = {
    running: 'The run is still going.',
    paused: pause?.message ?? 'The run is paused.',
    cancelled: `The run was cancelled. \`muster resume ${run}\` would finish it.`,
  };
  const halt = halts[status];
  return halt ? [halt, ...errors] : errors;
}

/** The figures that every surface shows of a run. */
export function totalsOf({ findings, usage: { inputTokens, outputTokens, costUsd }, charged }: Report): Totals {
  return { findings: findings.length, tokens: inputTokens + outputTokens, costUsd, charged };
}

function journalNotices(ledger: Ledger): string[] {
  const keys = ledger.flatMap(({ bill }) => bill?.damage ?? []);
  return keys.length > 0 ? [`Damaged in the store, so their agents begin again: ${someOf(keys, 5)}.`] : [];
}

function lessonNotices(count: number, run: string): string[] {
  return count > 0 ? [`Agents suggest ${counted(count, 'lesson')} for later runs. See \`muster lessons ${run}\`.`] : [];
}

function launchLines({ corpus }: Manifest): UsageLine[] {
  if (!corpus?.embedding?.tokens) return [];
  const { model, tokens, usd } = corpus.embedding;
  return [
    { ...NO_USAGE, phase: 'launch', role: 'index', model: model.name, calls: 1, inputTokens: tokens, costUsd: usd },
  ];
}

function usageLines(ledger: Ledger): UsageLine[] {
  const lines = ledger.flatMap(({ task, batch, bill }) =>
    Object.entries(bill?.byModel ?? {}).map(([model, usage]) => ({
      phase: batch.phase,
      role: task.role,
      model,
      usage,
    })),
  );
  const groups = groupBy(lines, ({ phase, role, model }) => JSON.stringify([phase, role, model]));
  return [...groups].map(([key, group]) => {
    const [phase, role, model] = JSON.parse(key);
    return { phase, role, model, ...group.map(({ usage }) => usage).reduce(addUsage) };
  });
}

/** What this run's agents have suggested, and no one has accepted yet. */
function suggestedLessons({ memory }: Manifest, ledger: Ledger): Lesson[] {
  const accepted = new Set(memory?.lessons.map(({ id }) => id));
  const suggested = resultsOf(ledger)
    .filter(isReporting)
    .flatMap((result) => result.lessons ?? []);
  return uniqueBy(suggested, ({ id }) => id).filter(({ id }) => !accepted.has(id));
}
