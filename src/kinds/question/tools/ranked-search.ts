import { z } from 'zod';
import { showSpans } from '../../../agents/prompt.ts';
import type { RunContext } from '../../../agents/run-context.ts';
import { search } from '../../../agents/tools/search.ts';
import { defineTool, type Tool, type ToolContext } from '../../../agents/tools/tool.ts';
import type { Task } from '../../../contracts/agent.ts';
import type { Span } from '../../../contracts/snapshot.ts';
import { planScope } from '../../../plan/scope.ts';
import { getArtifact } from '../../../store/artifacts.ts';
import { Ranking } from '../../../workspace/documents/ranking.ts';
import { sectionsOf } from '../../../workspace/documents/sections.ts';
import type { InquiryWork } from '../types.ts';

const SECTIONS = 8;

/** By the run's manifest, which all of its agents on one worker share. */
const rankings = new WeakMap<object, Promise<Ranking>>();

const ranked = defineTool({
  name: 'ranked_search',
  description:
    'Find the sections that best fit a question. Give it in up to four wordings, with the terms and the language that the sources may use.',
  args: {
    queries: z.preprocess(
      (value) => (typeof value === 'string' ? [value] : value),
      z.array(z.string().min(1).max(500)).min(1).max(4),
    ),
  },
  async run({ queries }, context: ToolContext<Task, InquiryWork>) {
    const [ranking, vectors] = await Promise.all([rankingOf(context), context.embed?.(queries) ?? []]);
    const passages = await showSpans(context.source, ranking.search(queries, vectors, SECTIONS));
    const texts: string[] = [];
    const shown: Span[] = [];
    let bytes = 0;
    for (const passage of passages) {
      bytes += Buffer.byteLength(passage.text);
      const fits = bytes <= context.pageBytes || texts.length === 0;
      texts.push(
        fits
          ? passage.text
          : passage.shown.map((span) => `Also: ${span.path}, lines ${span.startLine}-${span.endLine}`).join(),
      );
      if (fits) shown.push(...passage.shown);
    }
    return {
      output: texts.join('\n') || 'None.',
      shown,
      work: { queries: [...new Set([...(context.work.queries ?? []), ...queries])] },
    };
  },
});

export const rankedSearch: typeof ranked = { ...ranked, onlyReads: true };

/** The exact search, with its patterns kept among the queries tried. */
export const notedSearch: Tool<Task, InquiryWork> = {
  spec: search.spec,
  onlyReads: true,
  async run(args, context) {
    const outcome = await search.run(args, context);
    const queries = [...new Set([...(context.work.queries ?? []), `/${Object(args).pattern}/`])];
    return outcome.error ? outcome : { ...outcome, work: { queries } };
  },
};

function rankingOf(context: RunContext): Promise<Ranking> {
  const ranking = rankings.get(context.manifest) ?? buildRanking(context);
  rankings.set(context.manifest, ranking);
  ranking.catch(() => rankings.delete(context.manifest));
  return ranking;
}

async function buildRanking({ manifest, source, store }: RunContext): Promise<Ranking> {
  const paths = planScope(source.files, manifest.request).files.map(({ path }) => path);
  const stored = manifest.corpus?.embedding && (await getArtifact(store, manifest.corpus.embedding.vectors));
  return Ranking.of(await sectionsOf(source, paths), stored && new Float32Array(new Uint8Array(stored).buffer));
}
