// Prices are in dollars a million tokens. `inputTokens` is the whole input, cached and written parts included.

export const USUAL_PRICE = { input: 2, output: 10 };

/** Unless the price says otherwise, a read costs a tenth of input and a write 1.25 times. Flex halves everything. */
export function usdOf(usage, price, flex) {
  const { input, output, cachedInput = input / 10, cacheWrite = input * 1.25 } = price;
  const micro =
    (usage.inputTokens - usage.cachedInputTokens - usage.cacheWriteTokens) * input +
    usage.cachedInputTokens * cachedInput +
    (usage.cacheWriteTokens + usage.longWriteTokens * (usage.longWriteFactor - 1)) * cacheWrite +
    usage.outputTokens * output;
  return micro / (flex ? 2e6 : 1e6);
}

export function totalOf(charges) {
  const fields = ['inputTokens', 'cachedInputTokens', 'cacheWriteTokens', 'outputTokens', 'usd'];
  const sums = fields.map((field) => [field, charges.reduce((sum, charge) => sum + charge[field], 0)]);
  return { calls: charges.length, ...Object.fromEntries(sums) };
}
