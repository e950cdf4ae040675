import { UsageError } from '../../../contracts/errors.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { isDone } from '../../../record/ledger.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { filterDelta } from '../../../workspace/editing/delta.ts';
import { playbookOf } from '../plan/plan.ts';
import { lastRevisionTakesNoModel } from '../revisions.ts';
import { type MigrationPlanning, pathsByModel, refOf } from '../stack.ts';
import { reapply } from '../trees.ts';
import type { MigratorTask } from '../types.ts';
import { taskOn } from './tasks.ts';

/** `finish` is done again whenever the combination under it has changed. */
export async function planStage(planning: MigrationPlanning, name: 'prepare' | 'finish'): Promise<MigratorTask[]> {
  const { stack, epoch } = planning;
  const { files = [], goal, run } = playbookOf(planning)[name] ?? {};
  const base = name === 'prepare' ? {} : stack.combined.changes;
  const earlier = stack.at(name).filter(({ task }) => task.base === refOf(base));
  const hasNothingToFinish = name === 'finish' && stack.pieces().length === 0 && stack.settled.size === 0;
  if ((!goal && !run) || hasNothingToFinish || earlier.some((entry) => isDone(entry) || entry.batch.epoch === epoch))
    return [];
  const task = { ...(await taskOn(planning, name, base)), globs: files, command: run || undefined };
  const carried = name === 'finish' && goal && (await carriedOver(planning));
  return [carried ? { ...task, ...carried } : { ...task, instruction: goal || undefined }];
}

/** After a narrowing or a rebase, what a model did in the last `finish` still holds, unless it conflicts. */
async function carriedOver(planning: MigrationPlanning): Promise<{ kept: Delta; keptSummary: string } | undefined> {
  const { stack, actions, store, workspace } = planning;
  const { task, result } = stack.at('finish').findLast(isDone) ?? {};
  if (!task || !result || !lastRevisionTakesNoModel(actions)) return undefined;
  const then = await workspace.draft(await getJsonArtifact(store, task.base));
  const byModel = new Set(pathsByModel({ result }));
  const edits = filterDelta(result.edits, (path) => byModel.has(path));
  const kept = await reapply(planning, edits, then, stack.combined.changes);
  return kept && { kept, keptSummary: result.summary };
}

export function requirePrepared({ stack }: MigrationPlanning): void {
  const last = stack.at('prepare').at(-1);
  if (!last || last.result?.status === 'done') return;
  throw new UsageError(
    `The prepare stage failed, so no unit was started: ${last.result?.stop?.message ?? 'it could not be run.'}`,
  );
}
