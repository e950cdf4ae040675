import { z } from 'zod';
import { Path } from '../../../agents/tools/read-file.ts';
import { defineTool } from '../../../agents/tools/tool.ts';
import { counted } from '../../../contracts/collections.ts';
import type { MigratorContext } from '../types.ts';
import { editing } from './editing.ts';

const Edit = z.object({
  oldText: z.string().describe('Without line numbers. It must match exactly once, unless replaceAll is set'),
  newText: z.string(),
  replaceAll: z.boolean().optional(),
});

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replace text in a file. The edits apply in order, all of them or none.',
  args: { path: Path, edits: z.array(Edit).min(1).max(1000) },
  run: ({ path, edits }, context: MigratorContext) =>
    editing(context, path, `Made ${counted(edits.length, 'edit')} in ${path}.`, ({ draft }) => draft.edit(path, edits)),
});
