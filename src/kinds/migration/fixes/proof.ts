// Code's own judgement of a fix. A model's word plays no part in it.
import { extname } from 'node:path';
import { defuse, oneLine } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import type { Changes, TestCase } from '../../../contracts/changes.ts';
import { someOf } from '../../../contracts/collections.ts';
import type { CommandRun, Delta } from '../../../contracts/migration.ts';
import { getArtifact, getJsonArtifact } from '../../../store/artifacts.ts';
import { compareTests } from '../../../workspace/commands/inventory.ts';
import { withoutKnown } from '../../../workspace/commands/known-failures.ts';
import { ranNoTests } from '../../../workspace/commands/no-tests.ts';
import { applyDelta, filterDelta } from '../../../workspace/editing/delta.ts';
import { isSourceName } from '../../../workspace/rules/languages.ts';
import type { Job } from '../../../workspace/workspace.ts';
import { unmetConditions } from '../conditions.ts';
import { finalTestOf, migrationOf, testsWholeProject, timeoutMsOf } from '../playbook.ts';
import { UnitDraft } from '../tools/unit.ts';
import { failuresOf, hasPassed, runAndJudge } from '../verdict.ts';
import { failsByAssertion } from './assertions.ts';
import { belongsToTests, isTestCase } from './test-files.ts';
import { isPatch } from './tries.ts';
import type { FixerTask, Proof } from './types.ts';

/** A `fault` means that the fix cannot be accepted. A `weakness` means that its test proves nothing. */
export type Trial = { fault: string; fingerprint: string } | { weakness: string } | { proof: Proof };

export async function tryFix(context: RunContext, task: FixerTask, edits: Delta, signal: AbortSignal): Promise<Trial> {
  const unit = await UnitDraft.of(context, task, edits);
  const present = Object.keys(edits).filter((path) => unit.draft.file(path));
  const bench = new Bench(context, task, unit, signal);
  if (Object.keys(edits).length === 0) return faultOf('Nothing was changed.');
  const own = present.filter((path) => !isPatch(task.finding, path));
  const tests = own.some(isTestCase) ? own.filter(isTestCase) : own.filter(isSourceName);
  const hasPatch = Object.keys(edits).some((path) => isPatch(task.finding, path));
  const unmet = await unmetConditions(
    unit.draft,
    task.sources.filter((path) => unit.draft.file(path)),
    migrationOf(context.manifest),
  );
  if (unmet[0]) return faultOf(unmet.map(({ message }) => message).join('\n'));
  if (tests.length === 0) {
    if (!hasPatch) return faultOf('No source was changed.');
    const fault = (await bench.faultInSource(present)) ?? (await bench.faultInOtherTests([], present));
    return fault ?? { proof: { lacking: 'no test was written' } };
  }

  const fault = await bench.faultWith(tests);
  if (fault) return fault;
  const shown = await bench.show(
    tests,
    filterDelta(edits, (path) => !isPatch(task.finding, path)),
  );
  if ('weakness' in shown) return hasPatch ? shown : faultOf(`No source was changed. ${shown.weakness}`);
  return (await bench.faultInOtherTests(tests)) ?? shown;
}

function faultOf(fault: string): Trial {
  return { fault, fingerprint: fault };
}

/** Runs the user's test command on the trees of one fix. */
class Bench {
  constructor(
    private readonly context: RunContext,
    private readonly task: FixerTask,
    private readonly unit: UnitDraft,
    private readonly signal: AbortSignal,
  ) {}

  /** With the patch, nothing may fail that passed before. */
  async faultWith(files: string[], job = this.job(this.unit.draft.changes, files), known = this.task.baseline) {
    const before = {
      baseline: known,
      untouched: this.unit.untouched,
      isWholeProject: !job.command.includes('{files}'),
    };
    const verdict = await runAndJudge(this.context, job, before, this.signal);
    const { status, digest, log, fingerprint } = verdict.trial;
    if (hasPassed(verdict)) return undefined;
    const fault = `With your patch, the tests ${status === 'failed' ? 'fail' : status.replace('_', ' ')}:\n${defuse(digest)}\nThe whole output is artifact ${log}.`;
    return { fault, fingerprint };
  }

  /** A command with {files} may check source files, or be a runner that finds no test in them, with or without the patch. */
  async faultInSource(files: string[]) {
    const fault = await this.faultWith(files);
    if (!fault || testsWholeProject(this.task)) return fault;
    const before = await this.context.workspace.run(
      { ...this.job(this.unit.base, this.task.files), keepsFailure: true },
      this.signal,
    );
    const output = (await getArtifact(this.context.store, before.log)).toString();
    return before.status === 'failed' && (before.fingerprint === 'no tests' || ranNoTests({ output }))
      ? undefined
      : fault;
  }

  /** A command with {files} has run only the new test so far. */
  async faultInOtherTests(tests: string[], alike = tests) {
    const playbook = migrationOf(this.context.manifest);
    const { draft, base } = this.unit;
    if (testsWholeProject(playbook)) return undefined;
    const kinds = new Set(alike.map((path) => extname(path)));
    const files = draft.files.flatMap(({ path, foreign }) =>
      isTestCase(path) && kinds.has(extname(path)) && !foreign && !tests.includes(path) ? path : [],
    );
    const command = finalTestOf(playbook) ?? playbook.test;
    if (files.length === 0 && command.includes('{files}')) return undefined;
    const job = { ...this.job(draft.changes, files), command, timeoutMs: timeoutMsOf(playbook, 'finalTest') };
    const before = await this.context.workspace.run({ ...job, changes: base, keepsFailure: true }, this.signal);
    if (before.status !== 'passed' && !(await failuresOf(this.context.store, before))) return undefined;
    return this.faultWith(files, job, before.status === 'failed' ? before : undefined);
  }

  /** Whether the test fails on the untouched source by an assertion, and then passes, with no source edited by either run. */
  async show(tests: string[], testEdits: Delta): Promise<{ weakness: string } | { proof: Proof }> {
    const { workspace, store } = this.context;
    const unfixed = applyDelta(await getJsonArtifact<Changes>(store, this.task.unfixed), testEdits);
    const before = await workspace.run({ ...this.job(unfixed, tests), keepsFailure: true }, this.signal);
    const after = await workspace.run(this.job(this.unit.draft.changes, tests), this.signal);
    const edited = [...new Set([...(before.touched ?? []), ...(after.touched ?? [])])].filter((path) =>
      isSourceName(path) ? !belongsToTests(path) || isPatch(this.task.finding, path) : this.task.files.includes(path),
    );
    if (edited.length > 0 && !(await this.editsWithoutTest(edited)))
      return { weakness: `The test writes to the source (${someOf(edited, 3)}), so it proves nothing.` };

    const failures = await this.newFailures(before);
    if (before.status === 'passed' || failures.length === 0)
      return { weakness: 'The test passes on the untouched source too, or is not run, so it proves nothing.' };
    const failure = before.status === 'failed' && failures.find(failsByAssertion);
    if (!failure)
      return {
        weakness: `On the untouched source the test fails, but not by an assertion, so it proves nothing:\n${defuse(before.digest)}`,
      };
    if (await this.isPassedOver(before, after))
      return { weakness: 'With the patch the test is skipped or gone, rather than passed, so it proves nothing.' };
    return { proof: { tests, failure: oneLine(failure, 300) } };
  }

  /** A project's own test command may format or generate source. */
  private async editsWithoutTest(paths: string[]): Promise<boolean> {
    if (!testsWholeProject(this.task)) return false;
    const { touched = [] } = await this.context.workspace.run(
      { ...this.job(this.unit.base, []), keepsFailure: true },
      this.signal,
    );
    return paths.every((path) => touched.includes(path));
  }

  /** Where they cannot be told apart, the whole output, unless the tests failed before there was a new one. */
  private async newFailures(trial: CommandRun): Promise<string[]> {
    const { store } = this.context;
    const { baseline } = this.task;
    const failures = await failuresOf(store, trial);
    if (!failures)
      return baseline && testsWholeProject(this.task) ? [] : [(await getArtifact(store, trial.log)).toString()];
    const known = (baseline && (await failuresOf(store, baseline))) || [];
    const added = withoutKnown(failures, { failures: known });
    // A file that is one bare script fails as a whole, and what it printed stands apart.
    return added.some(({ kind }) => kind === 'test')
      ? added.map(({ text }) => text)
      : [added.map(({ text }) => text).join('\n')].filter(Boolean);
  }

  private async isPassedOver(before: CommandRun, after: CommandRun): Promise<boolean> {
    if (!before.tests || !after.tests) return false;
    const [old, now] = await Promise.all(
      [before.tests, after.tests].map((ref) => getJsonArtifact<TestCase[]>(this.context.store, ref)),
    );
    const { lost, newlySkipped } = compareTests(old ?? [], now ?? [], (path) => path);
    return newlySkipped.length > 0 || lost.some(({ status }) => status === 'failed');
  }

  private job(changes: Changes, files: string[]): Job {
    const playbook = migrationOf(this.context.manifest);
    const { test: command, inventory } = playbook;
    const reader =
      inventory?.format && testsWholeProject(playbook) && !playbook.finalTest
        ? { format: inventory.format, file: inventory.file }
        : 'any';
    const timeoutMs = timeoutMsOf(playbook, 'test');
    return {
      command,
      changes,
      files,
      reader,
      timeoutMs,
      setUpWith: this.task.setUpWith,
      purpose: 'test',
      notesTouched: true,
    };
  }
}
