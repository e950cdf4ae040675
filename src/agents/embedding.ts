// The calls that a search makes to an embedding model and to a reranker.

import type { PinnedModel } from '../contracts/model.ts';
import { fits, plus, type Spend } from '../contracts/protocol/spending.ts';
import { chargedIn, worstCase } from '../models/bill.ts';
import { worstTokens } from '../models/search/embeddings.ts';
import { worstRerankTokens } from '../models/search/rerank.ts';
import type { CallContext } from './ask-model.ts';
import type { RunContext } from './run-context.ts';

/** Each is absent where the run has no model for it, and throws a ModelFailure if that model fails. */
export interface SearchModels {
  embed?(queries: string[]): Promise<Float32Array[]>;
  rerank?(query: string, texts: string[]): Promise<number[]>;
}

/** Ends the attempt. The tool has no outcome yet, so it runs again once the agent is lent enough. */
export class NeedsBudget extends Error {
  constructor(readonly needs: Spend) {
    super('A search needs more of the budget.');
  }
}

/** Every call is charged at its worst case, and that is synced, before it is sent. */
export function searchModelsOf({ manifest: { corpus } }: RunContext, context: CallContext): SearchModels {
  const { call, models, journal, signal, record } = context;
  const [embedder, reranker] = [corpus?.embedding?.model, corpus?.reranker];

  async function book(model: PinnedModel, tokens: number): Promise<void> {
    const cost = worstCase(model, tokens, 0);
    if (!fits(plus(chargedIn(journal.steps, call.epoch), cost), call.ceiling)) throw new NeedsBudget(cost);
    record({ type: 'embedding', epoch: call.epoch, model: model.name, tokens, usd: model.price && cost.usd });
    await journal.sync();
  }

  return {
    embed:
      embedder &&
      (async (queries) => {
        await book(embedder, worstTokens(queries));
        return models.embed(embedder, queries, signal);
      }),
    rerank:
      reranker &&
      (async (query, texts) => {
        await book(reranker, worstRerankTokens(query, texts));
        return models.rerank(reranker, query, texts, signal);
      }),
  };
}
