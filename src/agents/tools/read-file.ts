import { z } from 'zod';
import type { ToolOutcome } from '../../contracts/journal.ts';
import type { Span } from '../../contracts/snapshot.ts';
import type { Source } from '../../workspace/source.ts';
import { oneLine, showSpan } from '../prompt.ts';
import { linesThatFit } from './paging.ts';
import { defineTool, LineNumber, listOf, toolError } from './tool.ts';

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#10;': '\n' };

/** A model may copy a path from a `<file path="...">` block, escapes and all. */
export const Path = z
  .string()
  .max(4096)
  .overwrite((path) => path.replace(/^\.\//, '').replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity));

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a file or some of its lines, or several files.',
  args: {
    path: Path.optional(),
    startLine: LineNumber.optional(),
    endLine: LineNumber.optional(),
    paths: listOf(Path, 20).describe('Instead of path'),
  },
  async run({ path, paths = [], ...range }, { source, pageBytes }) {
    if (paths.length === 0) {
      return path === undefined
        ? toolError('bad_arguments', 'No file is named.', 'Give path, or paths.')
        : readOne(source, path, range, pageBytes);
    }
    const outcomes: ToolOutcome[] = [];
    let room = pageBytes;
    for (const each of new Set([...(path === undefined ? [] : [path]), ...paths])) {
      const outcome =
        room > pageBytes / 10
          ? await readOne(source, each, each === path ? range : {}, room)
          : { output: `No room was left for ${oneLine(each)}. Ask again.` };
      room -= Buffer.byteLength(outcome.output);
      outcomes.push(outcome);
    }
    return {
      output: outcomes.map(({ output }) => output).join('\n'),
      shown: outcomes.flatMap(({ shown = [] }) => shown),
    };
  },
});

async function readOne(source: Source, path: string, range: Partial<Span>, pageBytes: number): Promise<ToolOutcome> {
  const refusal = whyUnreadable(source, path);
  if (refusal) return refusal;
  const { lines } = await source.read(path);
  const startLine = range.startLine || 1;
  const wanted = lines.slice(startLine - 1, range.endLine || undefined);
  if (wanted.length === 0 && lines.length > 0) {
    return toolError('bad_range', `${path} has ${lines.length} lines.`, 'Ask for lines within the file.');
  }
  const count = linesThatFit(wanted, pageBytes);
  const { text, shown } = await showSpan(source, { path, startLine, endLine: startLine + count - 1 });
  return { output: count < wanted.length ? `${text}\nRead on with startLine ${startLine + count}.` : text, shown };
}

function whyUnreadable(source: Source, path: string): ToolOutcome | undefined {
  const file = source.file(path);
  if (file?.unreadable) return toolError('unreadable', `${path}: ${file.unreadable}.`, 'Go on without it.');
  if (file) return undefined;
  if (source.hidden?.some((other) => other.path === path))
    return toolError('no_such_file', `${path} exists but is hidden: the user has excluded it.`, 'Go on without it.');
  const name = path.slice(path.lastIndexOf('/') + 1);
  const alike = source.files.filter((other) => `/${other.path}`.endsWith(`/${name}`)).slice(0, 5);
  const nextAction =
    alike.length > 0 ? `Did you mean ${alike.map((other) => other.path).join(' or ')}?` : 'Use list_files.';
  return toolError('no_such_file', `${path} is not in the repository. Paths are relative to its root.`, nextAction);
}
