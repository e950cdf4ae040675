import type { TestCase } from '../../contracts/changes.ts';
import { counted, someOf } from '../../contracts/collections.ts';
import type { FileCoverage } from '../../contracts/report.ts';
import { type Assessment, fileGaps, type KindAssessment } from '../../record/assessment.ts';
import { type Entry, isDone } from '../../record/ledger.ts';
import { openQuestionsOf } from '../../record/questions.ts';
import type { RunRecord } from '../../record/record.ts';
import { UNSELECTED } from './plan/units.ts';
import { finalTestOf, migrationOf } from './playbook.ts';
import { type Layer, pathsByModel, refOf, type Stack } from './stack.ts';
import { type MigrationNote, type MigratorEntry, type MigratorTask, notesOf, type TestComparison } from './types.ts';

type FinalTest = Extract<MigrationNote, { type: 'final test' }>;

const MAX_TESTS_NAMED = 10;
const BY_RULE = 'by rules, with no model';

export function assessMigration(
  record: RunRecord,
  stack: Stack,
): Pick<Assessment, 'gaps' | 'notices'> & KindAssessment {
  const files = coverageOf(record, stack);
  const final = currentFinalTest(record, stack);
  const baseline = notesOf(record, 'baseline').at(-1);
  const count = (status: string) => files.filter((file) => file.status === status).length;
  const byRule = files.filter(({ reason }) => reason === BY_RULE).length;
  const inScope = files.length - count('excluded');
  const unchanged = count('unchanged') > 0 ? `, and ${count('unchanged')} left unchanged` : '';
  return {
    files,
    ...questionsOf(record, stack),
    gaps: [...testGaps(final, baseline?.trial.unreadable), ...stageGaps(stack), ...fileGaps(files)],
    notices: [...passedOverNotice(record), ...noticesOf(record, final)],
    summary: `${count('migrated')} of ${counted(inScope, 'file')} migrated (${byRule} by rules alone)${unchanged}.`,
    artifacts: [
      ...(baseline ? [{ name: 'output of the baseline', ref: baseline.trial.log }] : []),
      ...(final ? [{ name: 'output of the final test', ref: final.trial.log }] : []),
    ],
    tests: final && { status: final.trial.status, comparison: final.comparison },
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

/** A test's outcome belongs to a tree, so one from before the last edit says nothing. */
export function currentFinalTest(record: RunRecord, stack: Stack): FinalTest | undefined {
  const changes = refOf(stack.result.changes);
  return notesOf(record, 'final test').findLast((note) => note.changes === changes);
}

export function unitsOf(record: RunRecord): string[][] {
  return notesOf(record, 'plan').at(-1)?.units ?? [];
}

/** The snapshot's paths for which an accepted layer answers. */
export function settledPaths({ combined }: Stack): Set<string> {
  return new Set(combined.layers.flatMap(({ task }) => task.sources));
}

function coverageOf(record: RunRecord, stack: Stack): FileCoverage[] {
  const planned = new Set(unitsOf(record).flat());
  const settled = settledPaths(stack);
  const lastTry = new Map(stack.entries.flatMap((entry) => entry.task.sources.map((path) => [path, entry] as const)));
  const byModel = originsByModel(stack.result.layers);
  const { changes } = stack.result;
  // Rules cannot tell whether a file that they missed needed a change.
  const whyUnchanged = record.manifest.models ? 'it needed no change' : 'no rule changed it, and its test passes';
  const paths = new Set([
    ...record.scope.files.map(({ path }) => path),
    ...Object.keys(changes).filter((path) => !changes[path]?.from),
  ]);
  return [...paths].map((path): FileCoverage => {
    if (planned.has(path) && !settled.has(path)) return { path, ...whyNot(lastTry.get(path), stack) };
    if (Object.hasOwn(changes, path))
      return { path, status: 'migrated', reason: byModel.has(path) ? 'by a model' : BY_RULE };
    if (planned.has(path)) return { path, status: 'unchanged', reason: whyUnchanged };
    if (planned.size === 0) return { path, status: 'pending', reason: 'not reached yet' };
    return { path, status: 'excluded', reason: UNSELECTED };
  });
}

/** Under both their old and their new names. */
export function originsByModel(layers: readonly Layer[]): Set<string> {
  return new Set(
    layers.flatMap((layer) =>
      pathsByModel(layer).flatMap((path) => {
        const content = layer.edits[path]?.is;
        return typeof content === 'object' && content?.from ? [path, content.from] : [path];
      }),
    ),
  );
}

function whyNot(entry: MigratorEntry | undefined, stack: Stack): Omit<FileCoverage, 'path'> {
  if (!entry?.result) return { status: 'pending', reason: 'not reached yet' };
  const isLeftOut = stack.leftOut.has(entry.task.agent) || entry.task.stage === 'repair';
  if (entry.result.stop && !isLeftOut) return { status: 'failed', reason: entry.result.stop.message };
  const cause = isLeftOut ? 'the final test fails with it' : "it conflicts with another unit's edits";
  return { status: 'failed', reason: `left out, because ${cause}` };
}

/** They come first, since an approver must see them first. */
function testGaps(final: FinalTest | undefined, baselineUnreadable: string | undefined): string[] {
  if (!final) return [];
  const { trial, comparison } = final;
  const unreadable = baselineUnreadable ?? trial.unreadable;
  return [
    ...named(comparison?.lost, 'lost'),
    ...named(comparison?.newlySkipped, 'newly skipped'),
    ...named(comparison?.newlyFailing, 'newly failing'),
    ...(trial.status === 'passed' ? [] : [`The final test ${trial.status.replace('_', ' ')}:\n${trial.digest}`]),
    ...(unreadable ? [`The tests could not be compared by name: ${unreadable}`] : []),
  ];
}

function named(tests: TestCase[] = [], fate: string): string[] {
  const names = tests.slice(0, MAX_TESTS_NAMED).map(({ name, file }) => `\n- ${name}${file ? ` (${file})` : ''}`);
  const more = tests.length > names.length ? `\n- and ${tests.length - names.length} more, in the JSON report` : '';
  return tests.length === 0 ? [] : [`${counted(tests.length, 'test')} ${fate}:${names.join('')}${more}`];
}

export function passedOverNotice(record: RunRecord): string[] {
  const { passedOver = [] } = notesOf(record, 'plan').at(-1) ?? {};
  if (passedOver.length === 0) return [];
  return [
    `Not migrated, although the playbook matches: ${someOf(passedOver, 20)}. A glob for them alone, in its files, takes them in.`,
  ];
}

function stageGaps(stack: Stack): string[] {
  const last = stack.at('finish').at(-1);
  return last?.result?.stop ? [`The finish stage failed, so there was no final test: ${last.result.stop.message}`] : [];
}

function noticesOf({ manifest }: RunRecord, final: FinalTest | undefined): string[] {
  const { models, checkout } = manifest;
  const uncommitted = checkout?.uncommitted;
  return [
    !models && "No model was used: only the playbook's renames, rewrites and commands.",
    uncommitted?.count &&
      `${counted(uncommitted.count, 'uncommitted change')} (${uncommitted.examples.join(', ')}) left out: the migration starts from HEAD.`,
    checkout?.sandbox === false && 'Commands ran without a sandbox.',
    !finalTestOf(migrationOf(manifest)) &&
      'Each unit was tested alone. The playbook has no finalTest for them together.',
    final &&
      !final.comparison &&
      'Tests were not compared by name, which takes a baseline and an inventory in the playbook.',
  ].flatMap((notice) => notice || []);
}

export function describeTests({ before, after, gained }: TestComparison): string {
  return `${counted(before, 'test')} before, ${after.toLocaleString('en-US')} after${gained.length > 0 ? `, ${gained.length} new` : ''}`;
}
