import type { Config } from '../contracts/config.ts';
import type { ModelRequest, PinnedModel } from '../contracts/model.ts';
import { Endpoint } from './endpoint.ts';
import { FLEX_IDLE_SECONDS } from './http/network.ts';
import { Gate } from './pacing/gate.ts';
import { Pacer, type Turn } from './pacing/pacer.ts';
import { type CapRange, floorFor, ReplyCaps } from './pacing/reply-caps.ts';
import { Warmup } from './pacing/warmup.ts';
import { providerOf, settingsOf, usableProviderOf } from './providers.ts';
import { embed } from './search/embeddings.ts';
import { rerank } from './search/rerank.ts';
import { cachesPrompts } from './transports/form.ts';

export interface Models {
  /** Waits for a turn at the provider. Rejects only on an abort. */
  admit(model: PinnedModel, request: ModelRequest, caps: CapRange, signal: AbortSignal): Promise<Turn>;
  /** The most tokens that a request's input can take, if the provider will count it. Rejects only on an abort. */
  count(model: PinnedModel, request: ModelRequest, signal: AbortSignal): Promise<number | undefined>;
  /** How much room the model's replies have needed. */
  repliesOf(model: PinnedModel): Pick<ReplyCaps, 'floor' | 'usual' | 'ample'>;
  embed(model: PinnedModel, texts: string[], signal: AbortSignal): Promise<Float32Array[]>;
  rerank(model: PinnedModel, query: string, texts: string[], signal: AbortSignal): Promise<number[]>;
}

/** Make one for a process: it holds what has been learnt of each provider. */
export function createModels(config: Config): Models {
  const warmup = new Warmup();
  const providerKey = (model: PinnedModel) => `${model.provider} ${providerOf(config, model)?.baseUrl}`;
  const gateOf = onePer(providerKey, () => new Gate());
  const endpointOf = onePer(
    (model) => `${providerKey(model)} ${model.flex}`,
    (model) => {
      const patience = model.flex && { idleSeconds: FLEX_IDLE_SECONDS };
      return new Endpoint({ ...patience, ...usableProviderOf(config, model) }, config.proxies);
    },
  );
  const pacerOf = onePer(
    (model) => `${providerKey(model)} ${model.name}`,
    (model) => {
      const provider = providerOf(config, model);
      const isCached = provider && (provider.cachesPrompts ?? cachesPrompts(provider, model.name));
      return new Pacer(
        new ReplyCaps(provider && floorFor(settingsOf(provider, model.name).extraBody)),
        gateOf(model),
        isCached ? warmup : undefined,
        endpointOf,
      );
    },
  );

  return {
    embed: async (model, texts, signal) => (await embed(config, model, texts, signal)).vectors,
    rerank: (...call) => rerank(config, ...call),
    admit: (model, request, caps, signal) => pacerOf(model).admit(model, request, caps, signal),
    repliesOf: (model) => pacerOf(model).caps,
    async count(model, request, signal) {
      try {
        return await endpointOf(model).count(model, request, signal);
      } catch {
        // The size in bytes stands, and the call itself will tell what is wrong.
        signal.throwIfAborted();
        return undefined;
      }
    },
  };
}

function onePer<T>(keyOf: (model: PinnedModel) => string, make: (model: PinnedModel) => T): (model: PinnedModel) => T {
  const made = new Map<string, T>();
  return (model) => {
    const key = keyOf(model);
    const value = made.get(key) ?? make(model);
    made.set(key, value);
    return value;
  };
}
