import { z } from 'zod';
import { sum } from '../../contracts/collections.ts';
import type { Config } from '../../contracts/config.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { BadAnswer } from '../http/faults.ts';
import { askAboutTexts, type TextRoute } from './text-batch.ts';

const Embedded = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
  usage: z.object({ prompt_tokens: z.number().optional() }).nullish(),
});

const route: TextRoute<Float32Array> = {
  path: '/embeddings',
  bodyOf: (input) => ({ input, encoding_format: 'float' }),
  read(body, texts) {
    const { data: answer } = Embedded.safeParse(body);
    if (answer?.data.length !== texts.length) throw new BadAnswer('did not send one embedding for each text');
    const values = answer.data
      .toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0))
      .map(({ embedding }) => toUnitLength(embedding));
    return { values, tokens: answer.usage?.prompt_tokens ?? worstTokens(texts) };
  },
};

/** One vector of unit length for each text. Where the server gives no count of tokens, the worst case stands for it. */
export async function embed(config: Config, model: PinnedModel, texts: string[], signal: AbortSignal) {
  const { values, tokens } = await askAboutTexts(config, model, route, texts, signal);
  return { vectors: values, tokens };
}

/** A token for each byte, and the two that mark a text's ends. */
export function worstTokens(texts: string[]): number {
  return sum(texts, (text) => Buffer.byteLength(text) + 2);
}

function toUnitLength(vector: number[]): Float32Array {
  const length = Math.hypot(...vector);
  if (length === 0) throw new BadAnswer('sent an embedding of zeros, so it may not be an embedding model');
  return Float32Array.from(vector, (value) => value / length);
}
