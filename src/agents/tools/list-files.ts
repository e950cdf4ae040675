import { z } from 'zod';
import { filesMatching } from '../../workspace/file-list.ts';
import type { Source } from '../../workspace/source.ts';
import { oneLine } from '../prompt.ts';
import { Cursor, page } from './paging.ts';
import { defineTool } from './tool.ts';

export const Glob = z.string().max(500).optional().describe('Such as src/**/*.py');

export const listFiles = defineTool({
  name: 'list_files',
  description: "List the repository's files.",
  args: { glob: Glob, cursor: Cursor },
  async run({ glob, cursor = 0 }, { source, pageBytes }) {
    // Sizes are left out: they would change the listing, and so cost a later run its reuse, with every edit.
    const files = filesMatching(source.files, glob);
    const lines = files
      .slice(0, cursor + pageBytes)
      .map(({ path, unreadable, foreign }) =>
        oneLine(unreadable || foreign ? `${path} (${unreadable ?? foreign})` : path),
      );
    return { output: page(lines, cursor, pageBytes / 3, files.length) + hiddenNote(source, glob) };
  },
});

/** Without a count or a name, so that it tells nothing of those files and costs a later run no reuse. */
export function hiddenNote({ hidden = [] }: Source, glob: string | null | undefined): string {
  if (filesMatching(hidden, glob).length === 0) return '';
  return '\n(Some files here exist but are hidden: the user has excluded them. Do not take them or their code to be missing.)';
}
