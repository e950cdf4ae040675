import type { SearchModels } from '../../agents/embedding.ts';
import { ModelFailure } from '../../models/failure.ts';
import type { Ranking } from '../../workspace/documents/ranking.ts';
import { CANDIDATES, reranked } from '../../workspace/documents/reranking.ts';
import type { Section } from '../../workspace/documents/sections.ts';

const SECTIONS = 8;

/** The best sections for the wordings of one question. A model that fails is left out, and `faults` say so. */
export async function findSections(
  ranking: Ranking,
  queries: string[],
  { embed, rerank }: SearchModels,
): Promise<{ sections: Section[]; faults: string[] }> {
  const faults: string[] = [];
  const without = (what: string) => (error: unknown) => {
    if (!(error instanceof ModelFailure)) throw error;
    faults.push(`A search went without ${what}. ${error.message}`);
    return undefined;
  };

  const vectors = (await embed?.(queries).catch(without('embeddings'))) ?? [];
  if (!vectors.every((vector) => ranking.canCompare(vector)))
    faults.push('A search went without embeddings. Their length has changed since the launch. Serve that model again.');
  const found = ranking.search(queries, vectors, rerank ? CANDIDATES : SECTIONS);

  const [query = ''] = queries;
  const better =
    rerank && found.length > 1
      ? await reranked(found, (texts) => rerank(query, texts)).catch(without('reranking'))
      : undefined;
  return { sections: (better ?? found).slice(0, SECTIONS), faults };
}
