import { extname } from 'node:path';
import { defuse, oneLine } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import type { Changes, TestCase } from '../../../contracts/changes.ts';
import { someOf } from '../../../contracts/collections.ts';
import type { CommandRun, Delta } from '../../../contracts/migration.ts';
import { getArtifact, getJsonArtifact } from '../../../store/artifacts.ts';
import { compareTests } from '../../../workspace/commands/inventory/compare.ts';
import { withoutKnown } from '../../../workspace/commands/output/known-failures.ts';
import { ranNoTests } from '../../../workspace/commands/output/no-tests.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { isSourceName } from '../../../workspace/rules/languages.ts';
import type { Job } from '../../../workspace/workspace.ts';
import { finalTestOf, migrationOf, testsWholeProject, timeoutMsOf } from '../playbook.ts';
import type { UnitDraft } from '../units/draft.ts';
import { failuresOf, hasPassed, runAndJudge } from '../verdict.ts';
import { countRun, failsByAssertion } from './assertions.ts';
import { belongsToTests, isTestCase } from './test-files.ts';
import { isPatch } from './tries.ts';
import type { FixerTask, Proof } from './types.ts';

/** Runs the user's test command on the trees of one fix. */
export class FixTester {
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
    const fault = `With the patch, the tests ${status === 'failed' ? 'fail' : status.replace('_', ' ')}:\n${defuse(digest)}\nThe whole output is artifact ${log}.`;
    return { fault, fingerprint };
  }

  /** A command with {files} may check source files, or be a runner that finds no test in them, with or without the patch. */
  async faultInSource(files: string[]) {
    const fault = await this.faultWith(files);
    if (!fault) return fault;
    return (await this.ranNothing(await this.runOn(this.unit.base, this.task.files))) ? undefined : fault;
  }

  /** An exit status of 0 says little if the patch keeps tests from running. */
  async faultInCount(files: string[], testEdits: Delta) {
    const countOn = async (tree: Changes) => countRun(await this.outputOf(await this.runOn(tree, files)));
    const before = await countOn(applyDelta(this.unit.base, testEdits));
    const after = await countOn(this.unit.draft.changes);
    const fault = `With the patch, tests are skipped or no longer run: ${after} ran, and ${before} without it.`;
    return after < before ? { fault, fingerprint: 'fewer tests' } : undefined;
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
  async prove(tests: string[], testEdits: Delta): Promise<{ weakness: string } | { proof: Proof }> {
    const unfixed = await getJsonArtifact<Changes>(this.context.store, this.task.unfixed);
    const before = await this.runOn(applyDelta(unfixed, testEdits), tests);
    const after = await this.runOn(this.unit.draft.changes, tests);
    const edited = [...new Set([...(before.touched ?? []), ...(after.touched ?? [])])].filter((path) =>
      isSourceName(path) ? !belongsToTests(path) || isPatch(this.task.finding, path) : this.task.files.includes(path),
    );
    if (edited.length > 0 && !(await this.editsWithoutTest(edited)))
      return { weakness: `The test writes to the source (${someOf(edited, 3)}), so it proves nothing.` };

    const failures = await this.newFailures(before, unfixed, testEdits);
    if (before.status === 'passed' || failures.length === 0)
      return {
        weakness:
          'The test passes on the untouched source too, which has no fix of this run, or is not run. So it proves nothing.',
      };
    const failure = before.status === 'failed' && failures.find(failsByAssertion);
    if (!failure)
      return {
        weakness: `On the untouched source the test fails, but not by an assertion, so it proves nothing:\n${defuse(before.digest)}`,
      };
    const isPatched =
      Object.keys(deltaOf(this.unit.base, this.unit.draft.changes)).length > Object.keys(testEdits).length;
    if (isPatched && (await this.runOn(applyDelta(this.unit.base, testEdits), tests)).status === 'passed')
      return {
        weakness: 'With the earlier fixes the test passes even without your patch, so it proves nothing of that.',
      };
    if (await this.isPassedOver(before, after))
      return { weakness: 'With the patch the test is skipped or gone, rather than passed, so it proves nothing.' };
    return { proof: { tests, failure: oneLine(failure, 600) } };
  }

  /** A project's own test command may format or generate source. */
  private async editsWithoutTest(paths: string[]): Promise<boolean> {
    if (!testsWholeProject(this.task)) return false;
    const { touched = [] } = await this.runOn(this.unit.base, []);
    return paths.every((path) => touched.includes(path));
  }

  /** Those that the test's own edits bring. Where they cannot be told apart, the whole output, if nothing failed without them. */
  private async newFailures(trial: CommandRun, unfixed: Changes, testEdits: Delta): Promise<string[]> {
    const { store, workspace } = this.context;
    // A file that it adds to may hold the tests of earlier fixes, which fail here too.
    const asFound = applyDelta(
      unfixed,
      filterDelta(deltaOf(unfixed, this.unit.base), (path) => Object.hasOwn(testEdits, path)),
    );
    const draft = await workspace.draft(asFound);
    const files = Object.keys(testEdits).filter((path) => isTestCase(path) && draft.file(path));
    const without = files.length > 0 || testsWholeProject(this.task) ? await this.runOn(asFound, files) : undefined;
    const hasFailed = without !== undefined && without.status !== 'passed' && !(await this.ranNothing(without));
    const failures = await failuresOf(store, trial);
    const known = hasFailed ? await failuresOf(store, without) : [];
    if (!failures || !known) return hasFailed ? [] : [await this.outputOf(trial)];
    const added = withoutKnown(failures, { failures: known });
    // A file that is one bare script fails as a whole, and what it printed stands apart.
    return added.some(({ kind }) => kind === 'test')
      ? added.map(({ text }) => text)
      : [added.map(({ text }) => text).join('\n')].filter(Boolean);
  }

  private async ranNothing(trial: CommandRun): Promise<boolean> {
    return trial.fingerprint === 'no tests' || ranNoTests({ output: await this.outputOf(trial) });
  }

  private async outputOf({ log }: CommandRun): Promise<string> {
    return (await getArtifact(this.context.store, log)).toString();
  }

  /** A run that is only compared with. */
  private runOn(changes: Changes, files: string[]): Promise<CommandRun> {
    return this.context.workspace.run({ ...this.job(changes, files), keepsFailure: true }, this.signal);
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
