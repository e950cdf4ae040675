import { defuse } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import type { Work } from '../../../contracts/agent.ts';
import type { Changes } from '../../../contracts/changes.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, isSame, slotOf } from '../../../workspace/editing/delta.ts';
import type { Draft } from '../../../workspace/editing/draft.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import { unmetConditions } from '../conditions.ts';
import { migrationOf, testsWholeProject, timeoutMsOf } from '../playbook.ts';
import { isText } from '../trees.ts';
import type { MigratorTask } from '../types.ts';
import { hasPassed, runAndJudge, type TestVerdict } from '../verdict.ts';

/** A migrator's own copy of its unit. It is rebuilt from the journal for each step, so any machine can have it. */
export class UnitDraft {
  private constructor(
    private readonly context: RunContext,
    private readonly task: MigratorTask,
    readonly base: Changes,
    /** The files before the migration. */
    readonly untouched: Changes,
    private readonly edits: Delta,
    readonly draft: Draft,
  ) {}

  static async of(context: RunContext, task: MigratorTask, edits: Delta): Promise<UnitDraft> {
    const base = await getJsonArtifact<Changes>(context.store, task.base);
    const untouched = task.upstream === undefined ? {} : await getJsonArtifact<Changes>(context.store, task.upstream);
    return new UnitDraft(context, task, base, untouched, edits, await context.workspace.draft(applyDelta(base, edits)));
  }

  /** Its files as they are now named. */
  get files(): string[] {
    const matching =
      this.task.globs.length > 0 ? this.draft.files.map(({ path }) => path).filter(globMatcher(this.task.globs)) : [];
    const paths = new Set([...this.task.files, ...matching, ...Object.keys(this.edits)]);
    return [...paths].filter((path) => isText(this.draft, path));
  }

  owns(path: string): boolean {
    const isOwn =
      this.task.stage === 'fix' ||
      this.task.files.includes(path) ||
      Object.hasOwn(this.edits, path) ||
      globMatcher(this.task.globs)(path);
    return isOwn && !globMatcher(this.context.manifest.request.exclude)(path);
  }

  deltaTo(changes: Changes): Delta {
    return deltaOf(this.base, changes);
  }

  /** The harness's own judgement of the unit. A model's word plays no part in it. */
  async check(signal: AbortSignal, testsUnfinished = true): Promise<UnitCheck> {
    const { task, context, draft, base, untouched } = this;
    const playbook = { ...migrationOf(context.manifest), ...(task.done && { done: task.done }) };
    // Only a reviewer can have a file left as it was.
    const isReviewed = task.mayRevert || (task.stage === 'follow-up' && task.notes.length > 0);
    const isLeftOut = (path: string) => isReviewed && isSame(slotOf(draft.changes, path), slotOf(untouched, path));
    const files = this.files.filter((path) => task.sources.includes(draft.originOf(path)) && !isLeftOut(path));
    const unmet = (await unmetConditions(draft, files, playbook)).map(({ message }) => message);
    if (task.test === null || (files.length === 0 && !testsWholeProject(task))) return { unmet };
    if (unmet.length > 0 && !testsUnfinished) return { unmet };
    const isRepair = task.stage === 'repair';
    const job = {
      command: task.test,
      changes: draft.changes,
      setUpWith: task.setUpWith,
      files,
      purpose: 'test',
      ...(task.inventory && { reader: 'any' as const }),
      timeoutMs: timeoutMsOf(playbook, isRepair ? 'finalTest' : 'test'),
    } as const;
    const unit = isRepair ? undefined : { base, files: this.files };
    const before = { baseline: task.baseline, untouched, isWholeProject: testsWholeProject(task), unit };
    return { unmet, verdict: await runAndJudge(context, job, before, signal) };
  }
}

export interface UnitCheck {
  unmet: string[];
  /** Absent where there is no test to run. */
  verdict?: TestVerdict;
}

export function faultsOf({ unmet, verdict }: UnitCheck): string[] {
  if (!verdict || hasPassed(verdict)) return unmet;
  const { status, digest } = verdict.trial;
  const how = status === 'timed_out' ? 'timed out' : status === 'not_run' ? 'could not be run' : 'failed';
  return [...unmet, `The test ${how}:\n${defuse(digest)}`];
}

/** The faults, and for the work: the files that a failed test names, and its whole output among the artifacts. */
export function reportFaults(check: UnitCheck, { artifacts }: Pick<Work, 'artifacts'>, files: string[]) {
  const { verdict } = check;
  if (!verdict || hasPassed(verdict)) return { text: faultsOf(check).join('\n'), artifacts };
  const log = { name: `output of the test of ${files[0] ?? 'the stage'}`, ref: verdict.trial.log };
  return {
    text: `${faultsOf(check).join('\n')}\nThe whole output is artifact ${log.ref}.`,
    artifacts: [...artifacts.filter(({ ref }) => ref !== log.ref), log],
    blamed: verdict.blamed,
  };
}
