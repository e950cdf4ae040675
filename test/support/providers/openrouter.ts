// OpenRouter as a host of Chat Completions, from its pages on provider routing, usage accounting and service tiers, and
// from users' reports. Its errors, but for that of max_price, are assumed.

import { z } from 'zod';
import { claudeCaching } from './cache.ts';
import { checkRoute, jsonOf, rowOf } from './http.ts';
import { openaiLimit, withoutHeaders } from './limits.ts';
import { claudeRules } from './models.ts';
import { openai } from './openai.ts';
import { effort, wordFault } from './openai-request.ts';
import { parseShape, Refusal } from './refusal.ts';

const BYOK_FEE = 0.05;
const dollars = z.coerce.number().min(0).optional();
const names = z.array(z.string()).optional();
const flag = z.boolean().optional();

const OWN_FIELDS = z.looseObject({
  provider: z
    .strictObject({
      max_price: z.strictObject({ prompt: dollars, completion: dollars, request: dollars, image: dollars }).optional(),
      sort: z.enum(['price', 'throughput', 'latency']).optional(),
      order: names,
      only: names,
      ignore: names,
      allow_fallbacks: flag,
      require_parameters: flag,
    })
    .optional(),
  usage: z.strictObject({ include: flag }).optional(),
  reasoning: z.strictObject({ effort, exclude: flag }).optional(),
  cache_control: z.looseObject({ type: z.literal('ephemeral') }).optional(),
  messages: z.array(z.looseObject({})),
  session_id: z.string().max(256).optional(),
});

const ERRORS = {
  invalid: [400],
  overflow: [400],
  auth: [401, 'No auth credentials found'],
  credit: [402, 'Insufficient credits.'],
  policy: [403, 'Your input was flagged by moderation.'],
  not_found: [404],
  max_price: [404, 'No endpoints found that satisfy the max price for this request'],
  rate_limit: [429, 'Provider returned error'],
  too_large: [429],
  flex_unavailable: [429, 'Provider returned error'],
  server_error: [502, 'Provider returned error'],
  overloaded: [503, 'Provider returned error'],
};

/** Unless `prices` lists them, the model is served at its listed price and at three times that. */
function pricesOf({ price, prices }) {
  return prices ?? [price, Object.fromEntries(Object.entries(price).map(([kind, usd]) => [kind, usd * 3]))];
}

/** Removes `cache_control` from the parts, and returns it or undefined for each part and call, in order. */
function takeCacheMarks(messages) {
  return messages.flatMap(({ content, tool_calls = [] }) =>
    [content ?? [], tool_calls].flat().map((part) => {
      const mark = part.cache_control;
      delete part.cache_control;
      return mark;
    }),
  );
}

/** Claude caches only where it is told to, here as at home. */
function cachingOfClaude({ model, blocks }, marks, lastMark) {
  const marked = blocks.map((each, i) => ({ ...each, mark: marks[i - (blocks.length - marks.length)] }));
  marked.at(-1).mark ??= lastMark;
  return claudeCaching(model, marked, claudeRules(model).minimumCacheTokens);
}

export const openrouter = {
  ...openai,
  limit: withoutHeaders(openaiLimit),
  frame: (event) => `: OPENROUTER PROCESSING\n\n${openai.frame(event.error ? failedChunk(event) : event)}`,
  describe: (id, { price, contextTokens = 128_000 }) => ({
    id,
    context_length: contextTokens,
    pricing: { prompt: (price.input / 1e6).toFixed(12), completion: (price.output / 1e6).toFixed(12) },
  }),

  /** The dearest endpoint that is allowed serves every call: the worst that routing can do. */
  read(sent, format, options) {
    checkRoute(sent, sent.path === format.path);
    const own = parseShape(OWN_FIELDS, jsonOf(sent), wordFault);
    const { provider, reasoning, cache_control, usage: _usage, session_id: _session, ...body } = own;
    const marks = takeCacheMarks(body.messages);
    const call = format.read({ reasoning_effort: reasoning?.effort, ...body }, { translated: true });
    if (call.model.includes('claude')) call.caching = cachingOfClaude(call, marks, cache_control);
    const { prompt = Infinity, completion = Infinity } = provider?.max_price ?? {};
    const allowed = pricesOf(options).filter(({ input, output }) => input <= prompt && output <= completion);
    if (allowed.length === 0) throw new Refusal('max_price');
    return { ...call, price: allowed.toSorted((a, b) => b.input + b.output - a.input - a.output)[0] };
  },

  /** With the user's own key, `cost` is only the fee. The upstream cost is filled in either way. */
  charge(usd, { byok = false }) {
    const cost = byok ? usd * BYOK_FEE : usd;
    return {
      usd: byok ? usd + cost : usd,
      reported: { cost, is_byok: byok, cost_details: { upstream_inference_cost: usd } },
    };
  },

  error(refusal) {
    const [status, usualMessage] = rowOf(ERRORS, refusal);
    return { status, body: { error: { code: status, message: refusal.message || usualMessage } } };
  },
};

const failedChunk = ({ error }) => ({
  object: 'chat.completion.chunk',
  error,
  choices: [{ index: 0, delta: { content: '' }, finish_reason: 'error' }],
});
