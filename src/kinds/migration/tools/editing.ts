import { defuse } from '../../../agents/prompt.ts';
import { toolError } from '../../../agents/tools/tool.ts';
import type { ToolOutcome } from '../../../contracts/journal.ts';
import type { Edited } from '../../../workspace/editing/draft.ts';
import type { MigratorContext, MigratorWork } from '../types.ts';
import { UnitDraft } from '../units/draft.ts';

/** What every editing tool does around its edit. `output` is for one that succeeds. */
export async function editing(
  context: MigratorContext,
  path: string,
  output: string,
  edit: (unit: UnitDraft) => Promise<Edited<object>>,
): Promise<ToolOutcome<MigratorWork>> {
  const unit = await UnitDraft.of(context, context.task, context.work.edits);
  if (!unit.owns(path)) return outsideUnit(path);
  const edited = await edit(unit);
  if ('problem' in edited)
    return toolError(edited.problem.code, defuse(edited.problem.message), edited.problem.nextAction);
  return { output, work: { edits: unit.deltaTo(edited.changes) } };
}

export function outsideUnit(path: string): ToolOutcome<MigratorWork> {
  const nextAction =
    'Change only your own files. If you cannot finish without this one, finish your own and name it under `needs` in submit_result.';
  return toolError('outside_unit', `${path} is not in your unit.`, nextAction);
}
