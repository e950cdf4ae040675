import type { ReportingWork } from '../../contracts/agent.ts';
import { counted, groupBy } from '../../contracts/collections.ts';
import type { FileCoverage } from '../../contracts/report.ts';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { subtract } from '../../findings/spans.ts';
import { wholeFile } from '../../plan/units.ts';
import { fileGaps, type KindAssessment } from '../../record/assessment.ts';
import { judge } from '../../record/judge.ts';
import { type Entry, entriesOf, isDone, type Ledger, resultsOf } from '../../record/ledger.ts';
import { openQuestionsOf } from '../../record/questions.ts';
import { notesOfType, type RunRecord } from '../../record/record.ts';
import type { SubagentTask } from './types.ts';

const MAX_FAILURES_NAMED = 10;

type SubagentEntry = Entry<SubagentTask, ReportingWork>;

const subagentsOf = (ledger: Ledger) => entriesOf<SubagentTask, ReportingWork>(ledger, 'subagent');

export function assessWorkflow(record: RunRecord): KindAssessment {
  const { ledger, scope } = record;
  const subagents = [...latestSubagents(ledger).values()];
  const holders = groupBy(
    subagents.flatMap((entry) => entry.task.files.map((path) => ({ path, entry }))),
    ({ path }) => path,
  );
  const holdersOf = (path: string) => holders.get(path)?.map(({ entry }) => entry) ?? [];
  const files = scope.files.map((file) => coverageOf(file, holdersOf(file.path)));
  const failed = subagents.filter(({ result }) => result?.stop);
  const { findings, dropped } = judge(ledger);
  const output = notesOfType<{ type: 'output'; value: unknown }>(record, 'output').at(-1)?.value;
  const done = subagentsOf(ledger).filter(isDone);
  return {
    files,
    openQuestions: openQuestionsOf(
      ledger,
      done.map(({ task }) => ({ questions: [task.task], paths: task.files })),
    ),
    otherAnswers: done.map(({ task, result }) => ({
      question: [...task.files.slice(0, 3), task.task].join(' '),
      answer: result?.summary ?? '',
    })),
    findings,
    dropped,
    gaps: [
      ...failed
        .slice(0, MAX_FAILURES_NAMED)
        .map(({ task, result }) => `The subagent for "${task.task.slice(0, 100)}" failed: ${result?.stop?.message}.`),
      ...(failed.length > MAX_FAILURES_NAMED ? [`${failed.length - MAX_FAILURES_NAMED} more subagents failed.`] : []),
      ...fileGaps(files),
    ],
    notices: record.manifest.models ? [] : ['No model was used.'],
    summary:
      typeof output === 'string'
        ? output
        : `${counted(findings.length, 'finding')} from ${counted(subagents.length, 'subagent')}.`,
    output,
  };
}

/** A file is covered by the subagents that were given it. What no subagent was given is out of the workflow's scope. */
function coverageOf(file: SnapshotFile, entries: SubagentEntry[]): FileCoverage {
  const { path } = file;
  if (entries.length === 0) return { path, status: 'excluded', reason: 'the workflow gave it to no subagent' };
  const unfinished = entries.find((entry) => !isDone(entry));
  if (unfinished) {
    const { result } = unfinished;
    return { path, status: result ? 'failed' : 'pending', reason: result?.stop?.message ?? 'not reached yet' };
  }
  const shown = resultsOf(entries).flatMap(({ skipped, scopeCovered }) =>
    skipped.some((each) => each.path === path) ? [] : scopeCovered,
  );
  if (subtract(wholeFile(file), shown).length > 0)
    return { path, status: 'partial', reason: 'its subagent skipped it, or did not read all of it' };
  return { path, status: 'reviewed', reason: 'shown whole to a subagent that gave a result' };
}

/** By task: a second try stands for the first. */
export function latestSubagents(ledger: Ledger): Map<string, SubagentEntry> {
  return new Map(subagentsOf(ledger).map((entry) => [entry.task.agent.replace(/(?<=-\w{12})-\d+$/, ''), entry]));
}
