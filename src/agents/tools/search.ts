import { z } from 'zod';
import { messageOf } from '../../contracts/errors.ts';
import type { SearchMatch } from '../../workspace/search/search.ts';
import { SearchTimeout, searchSource } from '../../workspace/search/search.ts';
import { searchableFiles } from '../../workspace/search/searchable.ts';
import type { Source } from '../../workspace/source.ts';
import { defuse, oneLine } from '../prompt.ts';
import { Glob, hiddenNote } from './list-files.ts';
import { Cursor, page } from './paging.ts';
import { defineTool, LineNumber, toolError } from './tool.ts';

const PAGE_MATCHES = 60;
/** Past a page, so many matches are counted. The search then stops. */
const COUNTED_MATCHES = 1000;
const MATCH_CHARS = 240;
const MAX_CONTEXT_LINES = 20;

export const Pattern = z.string().min(1).max(1000);

export const search = defineTool({
  name: 'search',
  description:
    'Find lines that match a JavaScript regular expression. Begin it with (?i) to ignore case. "None." means that no line matches.',
  args: {
    pattern: Pattern,
    glob: Glob,
    context: LineNumber.optional().describe('Lines to show around each match'),
    cursor: Cursor,
  },
  async run({ pattern, glob, context = 0, cursor = 0 }, { source, pageBytes }) {
    const found = await findLines(source, pattern, glob, cursor + PAGE_MATCHES, Math.min(context, MAX_CONTEXT_LINES));
    if ('problem' in found) return toolError('bad_search', found.problem, 'Change the pattern or the glob.');
    const { lines, total, notSearched } = found;
    const hasStoppedCounting = total >= lines.length + COUNTED_MATCHES;
    return { output: page(lines, cursor, pageBytes / 2, total, hasStoppedCounting) + notSearched };
  },
});

export async function findLines(
  source: Source,
  pattern: string,
  glob: string | null | undefined,
  limit: number,
  context = 0,
): Promise<{ lines: string[]; total: number; notSearched: string } | { problem: string }> {
  const { files, leavesOutForeign, hasCutLines } = searchableFiles(source, glob);
  if (files.length === 0) return { problem: `No text file matches the glob ${glob}.${hiddenNote(source, glob)}` };
  try {
    const expression = expressionOf(pattern);
    const counted = await searchSource(source, { pattern: expression, files, limit: limit + COUNTED_MATCHES });
    const [matches, total] = [counted.slice(0, limit), counted.length];
    const lines = await Promise.all(
      matches.map((match, at) => showMatch(source, match, context, matches[at - 1], matches[at + 1])),
    );
    const doubts = [
      leavesOutForeign && '\n(Vendored and generated files were not searched. A glob for them alone does that.)',
      hasCutLines && '\n(Of lines with over 20,000 characters, only the start was searched.)',
    ];
    return {
      lines,
      total,
      notSearched: hiddenNote(source, glob) + (total === 0 ? doubts.filter(Boolean).join('') : ''),
    };
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof SearchTimeout) return { problem: messageOf(error) };
    throw error;
  }
}

/** Without the flag `u`, `\p{L}` would quietly stand for "p{L}". Other patterns go without it, since it refuses `\-` and the like. */
function expressionOf(pattern: string): RegExp {
  const ignoresCase = pattern.startsWith('(?i)');
  const flags = (ignoresCase ? 'i' : '') + (/(?<!\\)\\[pPu]\{/.test(pattern) ? 'u' : '');
  return new RegExp(ignoresCase ? pattern.slice(4) : pattern, flags);
}

/** With `context` lines on either side, less those that are shown with a neighbouring match. */
async function showMatch(
  source: Source,
  { path, line, text }: SearchMatch,
  context: number,
  ...neighbours: (SearchMatch | undefined)[]
): Promise<string> {
  const match = oneLine(`${path}:${line}: ${text}`, path.length + MATCH_CHARS);
  if (context === 0) return match;
  const [before, after] = neighbours.map((other) => (other?.path === path ? other.line : undefined));
  const first = Math.max(1, line - context, before ? Math.min(line, before + context + 1) : 1);
  const last = Math.min(line + context, (after ?? Infinity) - 1);
  const { lines } = await source.read(path);
  const closing = after && after - line <= 2 * context + 1 ? [] : ['--'];
  return [...numbered(lines, first, line - 1), match, ...numbered(lines, line + 1, last), ...closing].join('\n');
}

function numbered(lines: readonly string[], first: number, last: number): string[] {
  return lines.slice(first - 1, last).map((text, index) => `${first + index}|${defuse(text.slice(0, MATCH_CHARS))}`);
}
