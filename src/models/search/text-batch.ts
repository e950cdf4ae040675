// What embedding and reranking share: one request about many texts, to a model whose window is small and unknown.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../contracts/config.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { classify } from '../classify.ts';
import { ModelFailure } from '../failure.ts';
import { exchange } from '../http/exchange.ts';
import { ServerError } from '../http/faults.ts';
import { dispatcherFor } from '../http/network.ts';
import { usableProviderOf } from '../providers.ts';

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
const TRIES = 4;
const MAX_WAIT_MS = 60_000;
/** A server that refuses a text this short has another fault. */
const MIN_CHARS = 32;
/** llama.cpp says the first under a 500. The second is for servers that take few texts at once. */
const TOO_LARGE = /too large to process|batch size/i;

/** One value for each text, in their order. */
export interface Answers<T> {
  values: T[];
  tokens: number;
}

export interface TextRoute<T> {
  path: string;
  bodyOf(texts: string[]): Record<string, unknown>;
  /** Throws a BadAnswer unless each text has its value. */
  read(answer: unknown, texts: string[]): Answers<T>;
}

/**
 * A batch that is refused for its size is sent in halves, and a single text is cut to its first half. Only what was
 * refused is sent again, so all of it costs no more than the worst case of `texts`.
 */
export async function askAboutTexts<T>(
  config: Config,
  model: PinnedModel,
  { path, bodyOf, read }: TextRoute<T>,
  texts: string[],
  signal: AbortSignal,
): Promise<Answers<T>> {
  const provider = usableProviderOf(config, model);
  const dispatcher = dispatcherFor(provider, config.proxies);

  async function send(batch: string[], tries = 1): Promise<Answers<T>> {
    try {
      const body = { model: model.name, ...bodyOf(batch.map((text) => text.toWellFormed())) };
      const answers = exchange({ provider, dispatcher, path, body, maxBytes: MAX_ANSWER_BYTES, signal });
      return read((await answers.next()).value, batch);
    } catch (error) {
      signal.throwIfAborted();
      const failure = classify(error, provider, model.name);
      if (!(failure instanceof ModelFailure)) throw failure;
      if (failure.kind === 'overflow' || (error instanceof ServerError && TOO_LARGE.test(error.message)))
        return sendSmaller(batch, failure);
      const mayPass = !failure.billed && (failure.kind === 'busy' || failure.kind === 'flaky');
      if (!mayPass || tries === TRIES) throw failure;
      await sleep(Math.min(failure.retryAfterMs ?? 1000 * 2 ** tries, MAX_WAIT_MS), undefined, { signal });
      return send(batch, tries + 1);
    }
  }

  async function sendSmaller(batch: string[], refusal: ModelFailure): Promise<Answers<T>> {
    const [text = ''] = batch;
    if (batch.length === 1 && text.length <= MIN_CHARS) throw refusal;
    if (batch.length === 1) return send([text.slice(0, text.length / 2)]);
    const first = await send(batch.slice(0, batch.length / 2));
    const second = await send(batch.slice(batch.length / 2));
    return { values: [...first.values, ...second.values], tokens: first.tokens + second.tokens };
  }

  try {
    return texts.length > 0 ? await send(texts) : { values: [], tokens: 0 };
  } finally {
    await dispatcher.destroy();
  }
}
