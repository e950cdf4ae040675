import type { CallUsage, Price } from '../contracts/model.ts';

type Tokens = Pick<CallUsage, 'inputTokens' | 'cachedInputTokens' | 'cacheWriteTokens' | 'outputTokens'>;

/** What the flex tier costs, as a share of the standard one. */
export const FLEX_SHARE = 0.5;

/**
 * The cost of one call. Tiers go by a single call's input, so the sum of several calls would be overpriced. Without a
 * count of what was written to the cache, all that was not read from it counts at the dearer of the two rates.
 */
export function costUsd(price: Price | null, tokens: Tokens): number | null {
  if (!price) return null;
  const { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens } = tokens;
  const rates = price.tiers?.findLast((tier) => inputTokens > tier.aboveInputTokens) ?? price;
  const { input, cachedInput, cacheWrite = input, output } = rates;
  const read = Math.min(cachedInputTokens, inputTokens);
  const written = Math.min(cacheWriteTokens ?? (cacheWrite > input ? Infinity : 0), inputTokens - read);
  return (
    ((inputTokens - read - written) * input + read * cachedInput + written * cacheWrite + outputTokens * output) / 1e6
  );
}
