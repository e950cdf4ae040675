import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { ModelRequest, PinnedModel } from '../../contracts/model.ts';
import { sha256 } from '../../store/artifacts.ts';

const MAX_WAIT_MS = 3000;
/** Providers keep an unused prefix for about this long. */
const CACHE_LIFE_MS = 300_000;

/** Lets the first of many siblings put their common prefix in the provider's cache before the others send it. */
export class Warmup {
  private readonly prefixes = new LRUCache<string, AbortController>({
    max: 1000,
    ttl: CACHE_LIFE_MS,
    updateAgeOnGet: true,
  });

  /** The first caller goes on at once, and gets a function that lets the others go. */
  async wait(model: PinnedModel, request: ModelRequest, signal: AbortSignal): Promise<(() => void) | undefined> {
    const prefix = preambleHash(model, request);
    const warmed = this.prefixes.get(prefix);
    if (!warmed) {
      const first = new AbortController();
      this.prefixes.set(prefix, first);
      return () => first.abort();
    }
    if (warmed.signal.aborted) return undefined;
    await sleep(MAX_WAIT_MS, undefined, { signal: AbortSignal.any([signal, warmed.signal]) }).then(
      () => warmed.abort(),
      () => signal.throwIfAborted(),
    );
    return undefined;
  }

  /** The model has begun to answer, so it has read the prompt. */
  warmed(model: PinnedModel, request: ModelRequest): void {
    this.prefixes.get(preambleHash(model, request))?.abort();
  }
}

export function preambleHash(model: PinnedModel, { system, tools }: ModelRequest): string {
  return sha256(JSON.stringify([model.provider, model.name, system, tools]));
}
