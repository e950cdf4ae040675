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
import { findSections } from '../find.ts';
import type { InquiryWork } from '../types.ts';

const MAX_FAULTS = 4;
const WEAKER = '(A model that ranks by meaning failed. Try the words that the sources would use.)';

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
    const { sections, faults } = await findSections(await rankingOf(context), queries, context.searchModels ?? {});
    const passages = await showSpans(context.source, sections);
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
    const { work } = context;
    const searchFaults = [...new Set([...(work.searchFaults ?? []), ...faults])].slice(0, MAX_FAULTS);
    return {
      output: [texts.join('\n') || 'None.', ...(faults.length > 0 ? [WEAKER] : [])].join('\n'),
      shown,
      work: {
        queries: [...new Set([...(work.queries ?? []), ...queries])],
        ...(faults.length > 0 && { searchFaults }),
      },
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
  const { embedding } = manifest.corpus ?? {};
  const stored = embedding && new Float32Array(new Uint8Array(await getArtifact(store, embedding.vectors)).buffer);
  return Ranking.of(await sectionsOf(source, paths), stored, embedding?.byPassage);
}
