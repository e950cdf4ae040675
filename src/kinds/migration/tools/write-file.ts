import { z } from 'zod';
import { Path } from '../../../agents/tools/read-file.ts';
import { defineTool } from '../../../agents/tools/tool.ts';
import type { MigratorContext } from '../types.ts';
import { editing } from './editing.ts';

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Give a file its whole new content. For less than most of a file, use edit_file.',
  args: { path: Path, content: z.string() },
  run: ({ path, content }, context: MigratorContext) =>
    editing(context, path, `Wrote ${path}.`, ({ draft }) => draft.write(path, content)),
});
