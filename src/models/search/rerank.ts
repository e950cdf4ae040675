import { z } from 'zod';
import { sum } from '../../contracts/collections.ts';
import type { Config } from '../../contracts/config.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { BadAnswer } from '../http/faults.ts';
import { askAboutTexts, type TextRoute } from './text-batch.ts';

/** A query and a text share the model's window, and only texts are cut to fit it. */
const MAX_QUERY_BYTES = 300;
/** The most that mark the ends of a pair, and what lies between. */
const MARK_TOKENS = 4;

const Reranked = z.object({ results: z.array(z.object({ index: z.int(), relevance_score: z.number() })) });

/** How well each text answers the query, by the route that llama.cpp and vLLM serve. Only the scores' order means anything. */
export async function rerank(
  config: Config,
  model: PinnedModel,
  query: string,
  texts: string[],
  signal: AbortSignal,
): Promise<number[]> {
  const route: TextRoute<number> = {
    path: '/rerank',
    bodyOf: (documents) => ({ query: shortened(query), documents, top_n: documents.length }),
    read(body, sent) {
      const results = Reranked.safeParse(body).data?.results.toSorted((a, b) => a.index - b.index);
      if (results?.length !== sent.length || results.some(({ index }, place) => index !== place))
        throw new BadAnswer('did not send one score for each text');
      return { values: results.map((result) => result.relevance_score), tokens: worstRerankTokens(query, sent) };
    },
  };
  return (await askAboutTexts(config, model, route, texts, signal)).values;
}

/** A token for each byte. The model reads the query again with each text. */
export function worstRerankTokens(query: string, texts: string[]): number {
  const besides = Buffer.byteLength(shortened(query)) + MARK_TOKENS;
  return sum(texts, (text) => Buffer.byteLength(text) + besides);
}

function shortened(query: string): string {
  const { read } = new TextEncoder().encodeInto(query, new Uint8Array(MAX_QUERY_BYTES));
  return query.slice(0, read).toWellFormed();
}
