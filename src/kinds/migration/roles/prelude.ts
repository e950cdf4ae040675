// What code does for a migrator before a model is asked.
import { oneLine } from '../../../agents/prompt.ts';
import type { Prelude } from '../../../agents/role.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import type { Assignment, Stop } from '../../../contracts/agent.ts';
import type { Changes, TestCase } from '../../../contracts/changes.ts';
import { someOf } from '../../../contracts/collections.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { openQuestion } from '../../../record/questions.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { compareTests } from '../../../workspace/commands/inventory/compare.ts';
import { migrationOf, testsWholeProject, timeoutMsOf } from '../playbook.ts';
import { isStage } from '../stack.ts';
import type { MigratorTask, MigratorWork } from '../types.ts';
import { faultsOf, reportFaults, type UnitCheck, UnitDraft } from '../units/draft.ts';

type Opening = Promise<Prelude<MigratorWork>>;

export function prelude(task: Assignment<MigratorTask>, context: RunContext, signal: AbortSignal): Opening {
  return isStage(task) ? runFirst(task, context, signal) : testFirst(task, context, signal);
}

export function startingEdits({ ruled, learned, kept }: MigratorTask): Delta {
  return kept ?? { ...ruled, ...learned };
}

/** A model is asked only if work remains after the rules. */
async function testFirst(task: Assignment<MigratorTask>, context: RunContext, signal: AbortSignal): Opening {
  const { ruled, learned, kept, keptSummary = '', failure, files } = task;
  let work: Partial<MigratorWork> = {
    edits: startingEdits(task),
    mechanical: { ...ruled, ...learned },
    summary: keptSummary,
  };
  if (task.stage !== 'unit') return { work };
  // A test of the whole project is slow, and says little of a file that is plainly unfinished.
  const testsUnfinished = Boolean(kept) || !testsWholeProject(task);
  const checkWith = async (edits: Delta, always = true) =>
    (await UnitDraft.of(context, task, edits)).check(signal, always);
  const failsTest = (check: UnitCheck) => faultsOf(check).length > check.unmet.length;
  let check = await checkWith(startingEdits(task), testsUnfinished);
  if (task.mayDefer && check.verdict?.blamed?.named.some((path) => !files.includes(path))) {
    const stop: Stop = { cause: 'not_done', message: 'its test fails in other files, so it waits for their units.' };
    return { work: { ...work, blamed: check.verdict.blamed, isDeferred: true }, stop };
  }
  // Half a migration may well fail a test. One that looks whole and fails has been rewritten wrongly.
  if (learned && !kept && !task.onlyTests && check.unmet.length === 0 && failsTest(check)) {
    const without = await checkWith(ruled);
    if (!failsTest(without)) [check, work] = [without, { edits: ruled, mechanical: ruled, learnedBrokeTest: true }];
  }
  const faults = [...(failure ? [failure] : []), ...faultsOf(check)];
  const lost = faults.length === 0 && context.manifest.models ? await lostTests(task, check, context) : [];
  if (lost.length > 0) {
    const names = lost.map(({ name }) => name);
    const remark = `The test passes, but no longer runs: ${oneLine(someOf(names, 20), 2000)}.`;
    const blamed = { named: [...new Set(lost.flatMap(({ file }) => file ?? []))], faulty: [] };
    return task.onlyTests
      ? { work: { ...work, blamed }, stop: { cause: 'not_done', message: remark } }
      : { work, remark };
  }
  if (faults.length === 0) return { work, isDone: task.rulesMaySuffice && !work.learnedBrokeTest };
  const { text, ...reported } = reportFaults(check, { artifacts: [] }, files);
  const { models } = context.manifest;
  const stop: Stop = {
    cause: 'not_done',
    message: `${models ? '' : 'it needs a model. '}${oneLine(faults.join(' '), 500)}`,
  };
  const hopeless = check.verdict?.trial.status === 'not_run' || !models || task.onlyTests;
  return { work: { ...work, ...reported }, remark: text, stop: hopeless ? stop : undefined };
}

/** Those of its own files. Rules have not done a unit that loses one. */
async function lostTests(
  { inventory, files }: MigratorTask,
  { verdict }: UnitCheck,
  { store }: RunContext,
): Promise<TestCase[]> {
  if (!inventory || !verdict?.trial.tests) return [];
  const read = (ref: string) => getJsonArtifact<TestCase[]>(store, ref);
  const { lost } = compareTests(await read(inventory), await read(verdict.trial.tests), (path) => path);
  return lost.filter(({ file = '' }) => files.includes(file));
}

/** A stage's command comes before its goal, as a unit's rules do. */
async function runFirst(task: Assignment<MigratorTask>, context: RunContext, signal: AbortSignal): Opening {
  const { manifest, workspace, store } = context;
  const { command, instruction, stage, kept, keptSummary = '', setUpWith } = task;
  const unit = await UnitDraft.of(context, task, {});
  let mechanical: Delta = {};
  if (command !== undefined) {
    const timeoutMs = timeoutMsOf(migrationOf(manifest), stage === 'prepare' ? stage : 'finish');
    const job = {
      command,
      changes: unit.draft.changes,
      setUpWith,
      files: unit.files,
      purpose: 'stage',
      timeoutMs,
    } as const;
    const { status, digest, log, changes } = await workspace.run(job, signal);
    if (status !== 'passed' || !changes) {
      const stop: Stop = { cause: 'not_done', message: `\`${command}\` ${status.replace('_', ' ')}:\n${digest}` };
      return { work: { artifacts: [{ name: `output of the ${stage} stage`, ref: log }] }, stop };
    }
    mechanical = unit.deltaTo(await getJsonArtifact<Changes>(store, changes));
  }
  const work = { edits: { ...mechanical, ...kept }, mechanical, summary: keptSummary };
  if (instruction === undefined || manifest.models || (command === undefined && stage === 'prepare'))
    return { work, isDone: instruction === undefined };
  const left = openQuestion(`With no model, this is left to you: ${instruction}`, unit.files, task.agent);
  return { work: { ...work, openQuestions: [left] }, isDone: true };
}
