import { z } from 'zod';
import { messageOf } from '../../contracts/errors.ts';
import { SearchTimeout, searchSource } from '../../workspace/rules/search.ts';
import type { Source } from '../../workspace/source.ts';
import { oneLine } from '../prompt.ts';
import { filesMatching, Glob, hiddenNote } from './list-files.ts';
import { Cursor, page } from './paging.ts';
import { defineTool, toolError } from './tool.ts';

const PAGE_MATCHES = 60;
const MATCH_CHARS = 240;

export const Pattern = z.string().min(1).max(1000);

export const search = defineTool({
  name: 'search',
  description: 'Find lines that match a JavaScript regular expression. Begin it with (?i) to ignore case.',
  args: { pattern: Pattern, glob: Glob, cursor: Cursor },
  async run({ pattern, glob, cursor = 0 }, { source, pageBytes }) {
    const found = await findLines(source, pattern, glob, cursor + PAGE_MATCHES);
    if ('problem' in found) return toolError('bad_search', found.problem, 'Change the pattern or the glob.');
    return { output: page(found.lines, cursor, pageBytes / 2, found.total) + found.notSearched };
  },
});

export async function findLines(
  source: Source,
  pattern: string,
  glob: string | null | undefined,
  limit: number,
): Promise<{ lines: string[]; total: number; notSearched: string } | { problem: string }> {
  const readable = filesMatching(source, glob).filter((file) => !file.unreadable);
  if (readable.length === 0) return { problem: `No text file matches the glob ${glob}.${hiddenNote(source, glob)}` };
  // Vendored and generated files are searched only where the glob is for nothing else.
  const own = readable.filter((file) => !file.foreign);
  const paths = (own.length > 0 ? own : readable).map((file) => file.path);
  try {
    const expression = pattern.startsWith('(?i)') ? new RegExp(pattern.slice(4), 'i') : new RegExp(pattern);
    const { matches, total } = await searchSource(source, { pattern: expression, paths, limit });
    const lines = matches.map(({ path, line, text }) => oneLine(`${path}:${line}: ${text}`, path.length + MATCH_CHARS));
    const isPartial = total === 0 && paths.length < readable.length;
    const vendored = isPartial
      ? '\n(Vendored and generated files were not searched. A glob for them alone does that.)'
      : '';
    return { lines, total, notSearched: hiddenNote(source, glob) + vendored };
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof SearchTimeout) return { problem: messageOf(error) };
    throw error;
  }
}
