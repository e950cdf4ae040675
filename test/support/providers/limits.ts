// Limits on tokens a minute. `admit` throws, or returns the tokens it took and a `settle` to call once: with the usage,
// for the tokens finally counted, or with nothing, to give them back.

import { claudeRules } from './models.ts';
import { Refusal } from './refusal.ts';

class Bucket {
  #tokens;
  #atMs = performance.now();

  constructor(
    readonly limit,
    readonly minuteMs,
  ) {
    this.#tokens = limit;
  }

  /** Below zero once more was used than was reserved. */
  get level() {
    const now = performance.now();
    this.#tokens = Math.min(this.limit, this.#tokens + ((now - this.#atMs) * this.limit) / this.minuteMs);
    this.#atMs = now;
    return this.#tokens;
  }

  take(tokens) {
    this.#tokens = this.level - tokens;
  }

  msUntil(tokens) {
    return Math.max(0, Math.ceil(((tokens - this.level) * this.minuteMs) / this.limit));
  }

  /** `word` gets the wait, or nothing if no wait would do. */
  reserve(tokens, word, finalCount = (_usage) => tokens) {
    if (tokens > this.limit) throw new Refusal('too_large', word());
    const retryAfterMs = this.msUntil(tokens);
    if (retryAfterMs > 0) throw new Refusal('rate_limit', word(retryAfterMs), { retryAfterMs });
    this.take(tokens);
    const settle = (usage) => {
      const counted = usage ? finalCount(usage) : 0;
      this.take(counted - tokens);
      return counted;
    };
    return { tokens, settle };
  }
}

export const noLimit = {
  headers: () => ({}),
  admit: ({ inputTokens }) => ({ tokens: inputTokens, settle: () => inputTokens }),
};

/** As Go prints one: 20ms, 1.5s, 1m0s. */
function duration(ms) {
  if (ms === 0) return '0s';
  if (ms < 1000) return `${ms}ms`;
  return `${ms < 60_000 ? '' : `${Math.floor(ms / 60_000)}m`}${(ms % 60_000) / 1000}s`;
}

/**
 * From OpenAI's guide to rate limits: a request counts as the larger of its cap and an estimate from its characters,
 * cached or not. Assumed: four characters a token, that nothing is given back, and that a 429 takes no tokens.
 */
export function openaiLimit({ tokensPerMinute: limit, minuteMs }) {
  const bucket = new Bucket(limit, minuteMs);
  return {
    headers: () => ({
      'x-ratelimit-limit-requests': 10_000,
      'x-ratelimit-remaining-requests': 9_999,
      'x-ratelimit-reset-requests': duration(Math.ceil(minuteMs / 10_000)),
      'x-ratelimit-limit-tokens': limit,
      'x-ratelimit-remaining-tokens': Math.floor(bucket.level),
      'x-ratelimit-reset-tokens': duration(bucket.msUntil(limit)),
    }),
    admit({ model, blocks, cap = 0 }) {
      const tokens = Math.max(cap, Math.ceil(blocks.reduce((sum, { text }) => sum + text.length, 0) / 4));
      const what = `for ${model} in organization org-test on tokens per min (TPM): Limit ${limit}`;
      return bucket.reserve(tokens, (waitMs) =>
        waitMs
          ? `Rate limit reached ${what}, Used ${Math.ceil(limit - bucket.level)}, Requested ${tokens}. Please try again in ${duration(waitMs)}.`
          : `Request too large ${what}, Requested ${tokens}. The input or output tokens must be reduced in order to run successfully.`,
      );
    },
  };
}

/**
 * From Anthropic's page on rate limits: input and output have a bucket each, cache reads and the cap do not count, and
 * output counts once made. Assumed: the wording, remainders in thousands, and that input over the limit never passes.
 */
export function anthropicLimit({ tokensPerMinute, outputTokensPerMinute = Math.ceil(tokensPerMinute / 5), minuteMs }) {
  const input = new Bucket(tokensPerMinute, minuteMs);
  const output = new Bucket(outputTokensPerMinute, minuteMs);
  const word = ({ limit }, kind) =>
    `This request would exceed your organization's rate limit of ${limit.toLocaleString('en-US')} ${kind} tokens per minute. Reduce the prompt length or the maximum tokens requested, or try again later.`;
  const timeIn = (ms) => {
    // Whole seconds, unless the minute is shortened.
    const step = minuteMs === 60_000 ? 1000 : 1;
    return new Date(Math.ceil((Date.now() + ms) / step) * step).toISOString().replace('.000', '');
  };
  const headersOf = (name, bucket) => ({
    [`anthropic-ratelimit-${name}-limit`]: bucket.limit,
    [`anthropic-ratelimit-${name}-remaining`]: Math.max(0, Math.round(bucket.level / 1000) * 1000),
    [`anthropic-ratelimit-${name}-reset`]: timeIn(bucket.msUntil(bucket.limit)),
  });
  return {
    headers: () => ({
      ...headersOf('requests', new Bucket(10_000, minuteMs)),
      ...headersOf('input-tokens', input),
      ...headersOf('output-tokens', output),
      ...headersOf('tokens', {
        limit: input.limit + output.limit,
        level: input.level + output.level,
        msUntil: () => Math.max(input.msUntil(input.limit), output.msUntil(output.limit)),
      }),
    }),
    admit({ inputTokens }, { cachedInputTokens }) {
      const retryAfterMs = output.msUntil(1);
      if (retryAfterMs > 0) throw new Refusal('rate_limit', word(output, 'output'), { retryAfterMs });
      const { tokens, settle } = input.reserve(inputTokens - cachedInputTokens, () => word(input, 'input'));
      return {
        tokens,
        settle(usage) {
          output.take(usage?.outputTokens ?? 0);
          return settle(usage);
        },
      };
    },
  };
}

/** From Bedrock's "How tokens are counted": input and cap are reserved; in the end output counts several times. */
export function bedrockLimit({ tokensPerMinute, minuteMs }) {
  const bucket = new Bucket(tokensPerMinute, minuteMs);
  return {
    headers: () => ({}),
    admit({ model, inputTokens, cap }) {
      const { version } = claudeRules(model);
      const weight = version >= 5 ? 10 : version === 4.8 ? 15 : 5;
      return bucket.reserve(
        inputTokens + cap,
        () => 'Too many tokens, please wait before trying again.',
        (usage) => inputTokens - usage.cachedInputTokens + usage.outputTokens * weight,
      );
    },
  };
}

export const withoutHeaders = (limit) => (options) => ({ ...limit(options), headers: () => ({}) });
