import type { ModelPrice } from '@pydantic/genai-prices';
import type { Price, Rates } from '../contracts/model.ts';
import { dialectOf } from './dialects.ts';

const HOUR_MS = 3_600_000;

/** What the bundled price data knows of a model at an address. The same name elsewhere says nothing of its price. */
export async function lookUp(baseUrl: string, name: string): Promise<{ contextTokens?: number; price?: Price }> {
  if (!baseUrl.startsWith('https:')) return {};
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const { priceList, cachesPrompts } = dialectOf(baseUrl);
  const providerId = priceList ?? findProvider({ providerApiUrl: baseUrl })?.id;
  if (!providerId) return {};
  // Some prices follow the time of day, and a run may last through all of it.
  const day = Array.from({ length: 24 }, (_, hour) => new Date(Date.now() + hour * HOUR_MS));
  const found = day.flatMap((timestamp) => calcPrice({}, name, { providerId, timestamp }) ?? []);
  const lists = found.map(({ model_price }) => model_price);
  const priced = lists.length > 0 && lists.every((list) => 'input_mtok' in list && 'output_mtok' in list);
  const writesCache = cachesPrompts || (providerId === 'openrouter' && name.startsWith('openai/'));
  return {
    contextTokens: found[0]?.model.context_window,
    price: priced ? highestPrice(lists, writesCache) : undefined,
  };
}

function highestPrice(lists: ModelPrice[], writesCache: boolean): Price {
  const ratesAbove = (tokens: number): Rates => {
    const most = (key: string) => Math.max(...lists.map((list) => rateAbove(list[key], tokens)));
    // Where caching is automatic, any input that was not read from the cache may be charged as written to it.
    const input = Math.max(most('input_mtok'), writesCache ? most('cache_write_mtok') : 0);
    return { input, cachedInput: most('cache_read_mtok') || input, output: most('output_mtok') };
  };
  const starts = lists.flatMap((list) => Object.values(list).flatMap(tiersOf)).map(({ start }) => start);
  const tiers = [...new Set(starts)]
    .sort((a, b) => a - b)
    .map((start) => ({ aboveInputTokens: start, ...ratesAbove(start) }));
  return { ...ratesAbove(0), ...(tiers.length > 0 && { tiers }) };
}

function rateAbove(rate: ModelPrice[string], tokens: number): number {
  const reached = tiersOf(rate).filter(({ start }) => start <= tokens);
  return Math.max(typeof rate === 'object' ? rate.base : (rate ?? 0), ...reached.map(({ price }) => price));
}

function tiersOf(rate: ModelPrice[string]): { start: number; price: number }[] {
  return typeof rate === 'object' ? rate.tiers : [];
}
