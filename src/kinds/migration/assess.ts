import { counted } from '../../contracts/collections.ts';
import { allowedActions, type Manifest } from '../../contracts/manifest.ts';
import type { FileCoverage } from '../../contracts/report.ts';
import { type Assessment, fileGaps, type KindAssessment } from '../../record/assessment.ts';
import { type Entry, isDone } from '../../record/ledger.ts';
import { openQuestionsOf } from '../../record/questions.ts';
import type { RunRecord } from '../../record/record.ts';
import { describeFixes } from '../../reports/outcomes.ts';
import { fixesOf, fixGaps } from './fixes/outcomes.ts';
import { provesFixes } from './fixes/tries.ts';
import { pullRequestsOf } from './follow/record.ts';
import { planOf, unitsOf, whyUnplanned } from './plan/plan.ts';
import { noticesOf, stageGaps, testGaps } from './result/remarks.ts';
import { baselineOf, currentFinalTest, testsOf } from './result/tests.ts';
import { lastRevisionTakesNoModel } from './revisions.ts';
import type { LeadsView } from './roles/lead.ts';
import { originsOf, pathsByLearning, pathsByModel, type Stack } from './stack.ts';
import { type MigratorEntry, type MigratorTask, notesOf, wasOnlyTested } from './types.ts';

const BY_RULE = 'by rules, with no model';
const BY_LEARNING = 'by learned rewrites, with no model';

export function assessMigration(
  record: RunRecord,
  stack: Stack,
): Pick<Assessment, 'gaps' | 'notices'> & KindAssessment {
  const { manifest, actions } = record;
  const files = coverageOf(record, stack);
  const fixes = fixesOf(record, stack);
  const baseline = baselineOf(record, stack);
  const final = currentFinalTest(record, stack);
  const count = (word: string) => files.filter(({ status, reason }) => status === word || reason === word).length;
  const inScope = files.length - count('excluded');
  const learned = count(BY_LEARNING) > 0 ? `, ${count(BY_LEARNING)} by learned rewrites` : '';
  const unchanged = count('unchanged') > 0 ? `, and ${count('unchanged')} left unchanged` : '';
  const links = {
    'the plan, as a playbook': planOf(record).saved,
    'output of setup': notesOf(record, 'setup').at(-1)?.trial.log,
    'output of the baseline': baseline?.log,
    'output of the final test': final?.trial.log,
  };
  const summaries = stack.result.layers.filter((layer) => layer.result.summary && pathsByModel(layer).length > 0);
  return {
    files,
    fixes,
    pullRequests: pullRequestsOf(record),
    ...questionsOf(record, stack),
    gaps: [...fixGaps(fixes), ...testGaps(final, baseline?.unreadable), ...stageGaps(stack), ...fileGaps(files)],
    notices: noticesOf(record, stack, final),
    summary: fixes
      ? describeFixes(fixes)
      : `${count('migrated')} of ${counted(inScope, 'file')} migrated (${count(BY_RULE)} by rules alone${learned})${unchanged}.`,
    // The lead has not seen what a narrowing or a rebase made of the change.
    ...(lastRevisionTakesNoModel(actions) && allowedActions(manifest).length === 0 && { decision: undefined }),
    artifacts: Object.entries(links).flatMap(([name, ref]) => (ref ? { name, ref } : [])),
    tests: final && testsOf(final),
    forLead: {
      untouched: stack.untouched,
      changes: stack.result.changes,
      byModel: [...originsOf(stack.result.layers, pathsByModel)],
      summaries: summaries.map((layer) => ({ paths: pathsByModel(layer), summary: layer.result.summary })),
    } satisfies LeadsView,
  };
}

/** A failed migrator's questions are dropped once another has finished its unit. */
function questionsOf({ ledger }: RunRecord, stack: Stack): Pick<Assessment, 'openQuestions' | 'followUps'> {
  const done = stack.entries.filter(isDone).map(({ task }) => task);
  const partsOf = ({ sources, stage }: MigratorTask) => (sources.length > 0 ? sources : [stage]);
  const settled = new Set(done.flatMap(partsOf));
  const overtaken = new Set<Entry>(
    stack.entries.filter(
      ({ task, result }) => result?.stop && task.stage !== 'repair' && partsOf(task).every((part) => settled.has(part)),
    ),
  );
  const answers = done.map(({ instruction, files, sources, settles }) => ({
    questions: instruction ? [instruction, ...instruction.split('\n')] : [],
    paths: [...files, ...sources],
    settles,
  }));
  return {
    openQuestions: openQuestionsOf(
      ledger.filter((entry) => !overtaken.has(entry)),
      answers,
    ),
    followUps: stack
      .at('follow-up')
      .flatMap(({ task: { instruction, files, agent }, result }) =>
        result?.status === 'done'
          ? { question: `${instruction} (${files.join(', ')})`, answer: result.summary, by: agent }
          : [],
      ),
  };
}

function coverageOf(record: RunRecord, stack: Stack): FileCoverage[] {
  const planned = new Set(unitsOf(record).flat());
  const tries = stack.entries.filter((entry) => !wasOnlyTested(entry) || isDone(entry));
  const lastTry = new Map(tries.flatMap((entry) => entry.task.sources.map((path) => [path, entry] as const)));
  const { changes, layers } = stack.result;
  const byModel = originsOf(layers, pathsByModel);
  const byLearning = originsOf(layers, pathsByLearning);
  const noted = new Set(
    layers.flatMap(({ task, edits }) =>
      task.stage === 'follow-up' && task.notes.length > 0 ? Object.keys(edits) : [],
    ),
  );
  const isFixing = provesFixes(record.manifest);
  const paths = new Set([
    ...record.scope.files.map(({ path }) => path),
    ...planned,
    ...[...stack.changedPaths].filter((path) => !changes[path]?.from),
  ]);
  return [...paths].map((path): FileCoverage => {
    if (planned.has(path) && !stack.settled.has(path) && !isFixing)
      return { path, ...whyNot(lastTry.get(path), stack) };
    if (stack.changedPaths.has(path))
      return {
        path,
        status: 'migrated',
        reason: byModel.has(path) ? 'by a model' : byLearning.has(path) ? BY_LEARNING : BY_RULE,
      };
    if (stack.takenOut.has(path) || noted.has(path))
      return { path, status: 'excluded', reason: 'left out by the approver' };
    if (planned.has(path)) return { path, status: 'unchanged', reason: whyUnchanged(record.manifest) };
    if (planned.size === 0 && !isFixing) return { path, status: 'pending', reason: 'not reached yet' };
    return { path, status: 'excluded', reason: whyUnplanned(record.manifest) };
  });
}

function whyUnchanged(manifest: Manifest): string {
  if (provesFixes(manifest)) return 'no fix changed it';
  // Rules cannot tell whether a file that they missed needed a change.
  return manifest.models ? 'it needed no change' : 'no rule changed it, and its test passes';
}

function whyNot(entry: MigratorEntry | undefined, stack: Stack): Omit<FileCoverage, 'path'> {
  if (!entry?.result) return { status: 'pending', reason: 'not reached yet' };
  const isLeftOut = stack.leftOut.has(entry.task.agent) || entry.task.stage === 'repair';
  if (entry.result.stop && !isLeftOut) return { status: 'failed', reason: entry.result.stop.message };
  const cause = isLeftOut ? 'the final test fails with it' : "it conflicts with another unit's edits";
  return { status: 'failed', reason: `left out, because ${cause}` };
}
