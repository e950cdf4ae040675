// Prompt caching. A prompt is a list of blocks: { text, tokens, mark?, ... }, where a mark is an explicit breakpoint.

import { digest } from './seal.ts';
import { countTokens, tokenize } from './tokens.ts';

/** Minutes of life, and the price of a write as a multiple of the usual one. `minuteMs` shortens none of them. */
const LIFETIMES = { '5m': [5, 1], '30m': [30, 1], '1h': [60, 2 / 1.25], '12h': [720, 2.5 / 1.25] };
const FRAME_TOKENS = 3;
const OPENAI_MINIMUM = 1024;

export function block(role, text, more = {}) {
  return { role, text, tokens: countTokens(text) + FRAME_TOKENS, ...more };
}

export class PromptCache {
  #entries = new Map();

  /** What a request that arrives now reads and writes. Others see its writes only after `commit`. */
  lookUp({ reads, writes, freeWrites = false }) {
    const live = reads.filter(({ key }) => this.#entries.get(key)?.untilMs > Date.now());
    const hit = live.toSorted((a, b) => b.tokens - a.tokens)[0];
    const cachedInputTokens = hit?.tokens ?? 0;
    const beyondHit = (points) =>
      Math.max(cachedInputTokens, ...points.map(({ tokens }) => tokens)) - cachedInputTokens;
    const billed = freeWrites ? [] : writes;
    const long = billed.filter(({ ttl }) => LIFETIMES[ttl][1] > 1);
    return {
      cachedInputTokens,
      cacheWriteTokens: beyondHit(billed),
      longWriteTokens: beyondHit(long),
      longWriteFactor: LIFETIMES[long[0]?.ttl ?? '5m'][1],
      commit: () => {
        const renewed = hit ? [{ key: hit.key, ttl: this.#entries.get(hit.key).ttl }] : [];
        for (const { key, ttl } of [...renewed, ...writes])
          this.#entries.set(key, { ttl, untilMs: Date.now() + LIFETIMES[ttl][0] * 60_000 });
      },
    };
  }
}

/** For each block, the key and size of the prompt up to its end. A block's `settings` are part of the key. */
function prefixesOf(seed, blocks) {
  let key = digest(seed);
  let tokens = 0;
  return blocks.map((each) => {
    key = digest(key, each.role, each.text, each.settings);
    tokens += each.tokens;
    return { ...each, key, tokens, ttl: each.mark?.ttl };
  });
}

/** GPT-5.6 and later, from OpenAI's guide to prompt caching. The last block of each message has `ends`. */
export function breakpointCaching(seed, blocks, { mode = 'implicit', ttl = '30m' } = {}) {
  const all = prefixesOf(seed, blocks).map((prefix) => ({ ...prefix, ttl: prefix.ttl ?? ttl }));
  const explicit = all.filter(({ mark }) => mark);
  const firstTurn = all.findIndex(({ role }) => !['tools', 'instructions', 'developer'].includes(role));
  const leading = (firstTurn < 0 ? all : all.slice(0, firstTurn)).filter(({ role }) => role === 'developer').slice(-1);
  const turns = all.filter(
    ({ role, ends }, i) => ends && (role === 'user' || (role === 'tool' && all[i + 1]?.role !== 'tool')),
  );
  const implicit = mode === 'implicit' ? [...leading, ...turns] : [];
  const writes = mode === 'implicit' ? [...explicit.slice(-3), ...implicit.slice(-1)] : explicit.slice(-4);
  return {
    reads: [...explicit.slice(0, 2), ...explicit.slice(-50), ...implicit.slice(0, 1), ...implicit.slice(-21)],
    writes: writes.filter(({ tokens }) => tokens >= OPENAI_MINIMUM),
  };
}

/** Earlier GPT models, from the same guide: any shared prefix, rounded down to 128 tokens, and writes are free. */
export function automaticCaching(seed, blocks) {
  const tokens = blocks.flatMap(({ role, text }) => [role, ...tokenize(text)]);
  const steps = Array.from({ length: Math.floor(tokens.length / 128) }, (_, i) => ({
    text: tokens.slice(i * 128, (i + 1) * 128).join(''),
    tokens: 128,
    mark: { ttl: '5m' },
  }));
  const points = prefixesOf(seed, steps).filter((prefix) => prefix.tokens >= OPENAI_MINIMUM);
  return { reads: points, writes: points, freeWrites: true };
}

/** From Anthropic's page on prompt caching: writes only at marks, and reads up to 20 positions back from each. */
export function claudeCaching(seed, blocks, minimumTokens) {
  let position = 0;
  const all = prefixesOf(seed, blocks).map((prefix, i) => {
    // A run of calls, or of results, is one position.
    if (!(prefix.type?.startsWith('tool_') && prefix.type === blocks[i - 1]?.type)) position++;
    return { ...prefix, position, ttl: prefix.ttl ?? '5m' };
  });
  const writes = all.filter(({ mark, tokens }) => mark && tokens >= minimumTokens);
  const reaches = (mark, prefix) => prefix.tokens <= mark.tokens && mark.position - prefix.position < 20;
  return { reads: all.filter((prefix) => writes.some((mark) => reaches(mark, prefix))), writes };
}
