import { Path } from '../../../agents/tools/read-file.ts';
import { defineTool } from '../../../agents/tools/tool.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import type { MigratorContext } from '../types.ts';
import { editing } from './editing.ts';

export const revertFile = defineTool({
  name: 'revert_file',
  description: 'Put a file back as it was before the migration, under its old name.',
  args: { path: Path },
  run: ({ path }, context: MigratorContext) =>
    editing(context, path, `Reverted ${path}.`, async ({ draft, base, untouched }) => {
      // What `prepare` and accepted units did is not a unit's to undo.
      const back = deltaOf(draft.changes, ['follow-up', 'update'].includes(context.task.stage) ? untouched : base);
      const own = filterDelta(back, (each) => each === path || each === draft.originOf(path));
      return { changes: applyDelta(draft.changes, own) };
    }),
});
