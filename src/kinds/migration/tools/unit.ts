import { defuse } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import { toolError } from '../../../agents/tools/tool.ts';
import type { Work } from '../../../contracts/agent.ts';
import type { Changes } from '../../../contracts/changes.ts';
import type { ToolOutcome } from '../../../contracts/journal.ts';
import type { CommandRun, Delta } from '../../../contracts/migration.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf } from '../../../workspace/editing/delta.ts';
import type { Draft, Edited } from '../../../workspace/editing/draft.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import { unmetConditions } from '../conditions.ts';
import { migrationOf } from '../playbook.ts';
import type { MigratorContext, MigratorTask, MigratorWork } from '../types.ts';

/** A migrator's own copy of its unit. It is rebuilt from the journal for each step, so any machine can have it. */
export class UnitDraft {
  private constructor(
    private readonly context: RunContext,
    private readonly task: MigratorTask,
    private readonly base: Changes,
    private readonly edits: Delta,
    readonly draft: Draft,
  ) {}

  static async of(context: RunContext, task: MigratorTask, edits: Delta): Promise<UnitDraft> {
    const base = await getJsonArtifact<Changes>(context.store, task.base);
    return new UnitDraft(context, task, base, edits, await context.workspace.draft(applyDelta(base, edits)));
  }

  /** Its files as they are now named. */
  get files(): string[] {
    const matching =
      this.task.globs.length > 0 ? this.draft.files.map(({ path }) => path).filter(globMatcher(this.task.globs)) : [];
    const paths = new Set([...this.task.files, ...matching, ...Object.keys(this.edits)]);
    return [...paths].filter((path) => this.draft.file(path) && !this.draft.file(path)?.unreadable);
  }

  owns(path: string): boolean {
    const isOwn =
      this.task.files.includes(path) || Object.hasOwn(this.edits, path) || globMatcher(this.task.globs)(path);
    return isOwn && !globMatcher(this.context.manifest.request.exclude)(path);
  }

  deltaTo(changes: Changes): Delta {
    return deltaOf(this.base, changes);
  }

  /** The harness's own judgement of the unit. A model's word plays no part in it. */
  async check(signal: AbortSignal): Promise<Check> {
    const { task, context, draft } = this;
    const files = this.files.filter((path) => task.sources.includes(draft.originOf(path)));
    const unmet = await unmetConditions(draft, files, migrationOf(context.manifest));
    if (task.test === null || (files.length === 0 && task.test.includes('{files}'))) return { unmet };
    const job = {
      command: task.test,
      changes: draft.changes,
      setUpWith: task.setUpWith,
      files,
      purpose: 'test',
    } as const;
    return { unmet, trial: await context.workspace.run(job, signal) };
  }
}

export interface Check {
  unmet: string[];
  /** Absent where there is no test to run. */
  trial?: CommandRun;
}

export function faultsOf({ unmet, trial }: Check): string[] {
  if (!trial || trial.status === 'passed') return unmet;
  const words = { failed: 'The test failed', timed_out: 'The test timed out', not_run: 'The test could not be run' };
  return [...unmet, `${words[trial.status]}:\n${defuse(trial.digest)}`];
}

/** The faults, and the work's artifacts with the whole of a failed test's output among them. */
export function reportFaults(check: Check, { artifacts }: Pick<Work, 'artifacts'>, files: string[]) {
  const { trial } = check;
  if (!trial || trial.status === 'passed') return { text: faultsOf(check).join('\n'), artifacts };
  const log = { name: `output of the test of ${files[0] ?? 'the stage'}`, ref: trial.log };
  return {
    text: `${faultsOf(check).join('\n')}\nThe whole output is artifact ${log.ref}.`,
    artifacts: [...artifacts.filter(({ ref }) => ref !== log.ref), log],
  };
}

/** What every editing tool does around its edit. */
export async function editing<Extra>(
  context: MigratorContext,
  path: string,
  edit: (draft: Draft) => Promise<Edited<Extra>>,
  describe: (edited: Extra) => string,
): Promise<ToolOutcome<MigratorWork>> {
  const unit = await UnitDraft.of(context, context.task, context.work.edits);
  if (!unit.owns(path)) return outsideUnit(path);
  const edited = await edit(unit.draft);
  if ('problem' in edited)
    return toolError(edited.problem.code, defuse(edited.problem.message), edited.problem.nextAction);
  return { output: describe(edited), work: { edits: unit.deltaTo(edited.changes) } };
}

export function outsideUnit(path: string): ToolOutcome<MigratorWork> {
  const nextAction =
    'Change only your own files. If you cannot finish without this one, say so in openQuestions: the lead can grant it.';
  return toolError('outside_unit', `${path} is not in your unit.`, nextAction);
}
