import type { ModelPrice } from '@pydantic/genai-prices';
import type { Provider } from '../contracts/config.ts';
import type { Price, Rates } from '../contracts/model.ts';
import { dialectOf } from './dialects.ts';
import { cachesPrompts } from './transports/form.ts';

const HOUR_MS = 3_600_000;
/** The price data has only Vertex's global endpoint. */
const REGIONAL_VERTEX = /^https:\/\/([\w-]+-aiplatform|aiplatform\.\w+\.rep)\.googleapis\.com\/v1$/;
const REGIONAL_SURCHARGE = 1.1;

/** What the bundled price data knows of a provider's model. The same name elsewhere says nothing of its price. */
export async function lookUp(provider: Provider, model: string): Promise<{ contextTokens?: number; price?: Price }> {
  const { baseUrl, dialect } = provider;
  if (!baseUrl.startsWith('https:') && !dialect) return {};
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
  const providerId = dialectOf(provider).priceList ?? findProvider({ providerApiUrl: baseUrl })?.id;
  // Gemini lists its models as `models/NAME`, and takes either form.
  const name = model.replace(/^models\//, '');
  if (!providerId) return {};
  // Some prices follow the time of day, and a run may last through all of it.
  const day = Array.from({ length: 24 }, (_, hour) => new Date(Date.now() + hour * HOUR_MS));
  const found = day.flatMap((timestamp) => calcPrice({}, name, { providerId, timestamp }) ?? []);
  const lists = found.map(({ model_price }) => model_price);
  const needed = /embed|rerank/i.test(name) ? ['input_mtok'] : ['input_mtok', 'output_mtok'];
  const priced = lists.length > 0 && lists.every((list) => needed.every((key) => key in list));
  const writesCache = cachesPrompts(provider, model) || (providerId === 'openrouter' && name.startsWith('openai/'));
  const surcharge = REGIONAL_VERTEX.test(baseUrl) ? REGIONAL_SURCHARGE : 1;
  return {
    contextTokens: found[0]?.model.context_window,
    price: priced ? highestPrice(lists, writesCache, surcharge) : undefined,
  };
}

function highestPrice(lists: ModelPrice[], writesCache: boolean, surcharge: number): Price {
  const ratesAbove = (tokens: number): Rates => {
    const most = (key: string) => surcharge * Math.max(...lists.map((list) => rateAbove(list[key], tokens)));
    const [input, cacheWrite] = [most('input_mtok'), writesCache && most('cache_write_mtok')];
    return {
      input,
      cachedInput: most('cache_read_mtok') || input,
      ...(cacheWrite && { cacheWrite }),
      output: most('output_mtok'),
    };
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
