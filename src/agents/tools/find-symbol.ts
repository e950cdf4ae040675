import { z } from 'zod';
import { someOf, uniqueBy } from '../../contracts/collections.ts';
import { estimateTokens } from '../../contracts/tokens.ts';
import { describeSpan, overlaps } from '../../findings/spans.ts';
import { globMatcher } from '../../workspace/globs.ts';
import { oneLine, showSpans } from '../prompt.ts';
import { headOf, spansThatFit } from '../related.ts';
import { Glob, hiddenNote } from './list-files.ts';
import { Cursor, page } from './paging.ts';
import { defineTool } from './tool.ts';

const MAX_DEFINITIONS_SHOWN = 4;

export const findSymbol = defineTool({
  name: 'find_symbol',
  description: 'Show the definition of a function, class or constant, and the lines that use it.',
  args: { name: z.string().min(1).max(300), glob: Glob.describe('Where it is defined'), cursor: Cursor },
  async run({ name: written, glob, cursor = 0 }, context) {
    const { source, pageBytes } = context;
    const index = await context.index();
    const name = /([\w$]+)(?:\(.*)?$/.exec(written.trim())?.[1] ?? written;
    const isWanted = glob ? globMatcher([glob]) : () => true;
    const definitions = index.definitionsNamed(name).filter(({ path }) => isWanted(path));
    if (definitions.length === 0) {
      const why = [
        `The index has no definition of ${oneLine(name)}. It may be a library's; search finds any text.`,
        ...index.notices,
      ];
      return { output: why.join(' ') + hiddenNote(source, glob) };
    }
    const heads = cursor === 0 ? definitions.slice(0, MAX_DEFINITIONS_SHOWN).map(headOf) : [];
    const shown = await spansThatFit(source, [[heads, estimateTokens(pageBytes / 2)]]);
    const others = definitions.filter((each) => cursor === 0 && !shown.some((span) => overlaps(span, each)));
    const references = definitions.flatMap((each) => index.referencesTo(each));
    const uses: string[] = [];
    for (const { path, line } of uniqueBy(references, (use) => `${use.path}:${use.line}`)) {
      uses.push(oneLine(`${path}:${line}: ${(await source.read(path)).lines[line - 1]}`, path.length + 200));
    }
    const parts = [
      ...(await showSpans(source, shown)).map(({ text }) => text),
      ...(others.length > 0 ? [`Also defined at ${oneLine(someOf(others.map(describeSpan), 20), 2000)}.`] : []),
      uses.length > 0
        ? `Uses, as far as names and imports tell:\n${page(uses, cursor, pageBytes / 3)}`
        : 'The index found no use, but it misses some. Search before you take it for dead code.',
    ];
    return { output: parts.join('\n'), shown };
  },
});
