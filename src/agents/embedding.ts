import { fits, plus } from '../contracts/protocol.ts';
import { chargedIn, worstCase } from '../models/bill.ts';
import { ModelFailure } from '../models/failure.ts';
import type { CallContext } from './ask-model.ts';
import type { RunContext } from './run-context.ts';

/** Embeds a search's queries, charged at their worst case beforehand. If that cannot be done, BM25 ranks alone. */
export async function embedQueries(
  queries: string[],
  { manifest }: RunContext,
  { call, models, journal, signal, record }: CallContext,
): Promise<Float32Array[]> {
  const model = manifest.corpus?.embedding?.model;
  if (!model) return [];
  const cost = worstCase(model, Buffer.byteLength(JSON.stringify(queries)), 0);
  if (!fits(plus(chargedIn(journal.steps, call.epoch), cost), call.ceiling)) return [];
  record({
    type: 'embedding',
    epoch: call.epoch,
    model: model.name,
    tokens: cost.tokens,
    usd: model.price && cost.usd,
  });
  await journal.sync();
  return models.embed(model, queries, signal).catch((error) => {
    if (error instanceof ModelFailure) return [];
    throw error;
  });
}
