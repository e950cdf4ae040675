import { posix } from 'node:path';
import { Path } from '../../../agents/tools/read-file.ts';
import { defineTool } from '../../../agents/tools/tool.ts';
import { globMatcher } from '../../../workspace/globs.ts';
import type { MigratorContext } from '../types.ts';
import { editing, outsideUnit } from './editing.ts';

export const moveFile = defineTool({
  name: 'move_file',
  description: 'Rename a file, or delete it by giving no `to`.',
  args: { from: Path, to: Path.optional() },
  async run({ from, to }, context: MigratorContext) {
    if (to !== undefined && !mayMoveTo(from, to, context)) return outsideUnit(to);
    const done = to === undefined ? `Deleted ${from}.` : `Moved ${from} to ${to}.`;
    return editing(context, from, done, ({ draft }) => draft.move(from, to ?? null));
  },
});

/** Within its folder, or among the playbook's files: a move is no way to plant a file just anywhere. */
function mayMoveTo(from: string, to: string, { task, manifest }: MigratorContext): boolean {
  const isInScope = globMatcher([...(manifest.request.playbook.files ?? []), ...task.globs]);
  return posix.dirname(from) === posix.dirname(to) || task.files.includes(to) || isInScope(posix.normalize(to));
}
