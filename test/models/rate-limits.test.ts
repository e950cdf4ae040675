import { expect, onTestFinished, test, vi } from 'vitest';
import { capRange } from '../../src/agents/caps.ts';
import { readingsIn } from '../../src/models/pacing/rate-headers.ts';
import { RateLimits } from '../../src/models/pacing/rate-limits.ts';
import { against, answers, failureOf, fine, never, request } from './helpers.ts';

const LIMIT = 100_000;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Callers against a bucket, on a simulated clock. The server counts `counted` tokens for each that was estimated. */
async function simulate({ callers, tokens, headersMs, counted = 1, othersShare = 0 }) {
  vi.useFakeTimers({ now: 1e9, loopLimit: 1e6 });
  onTestFinished(() => void vi.useRealTimers());
  const rateLimits = new RateLimits();
  const server = { level: LIMIT, atMs: Date.now(), taken: 0, sent: 0, refused: 0 };
  const perMs = (LIMIT / 60_000) * (1 - othersShare);
  const endMs = Date.now() + 20 * 60_000;
  async function call() {
    const admission = await rateLimits.take(() => ({ requests: 1, tokens }), never);
    admission.sentAtMs = Date.now();
    await sleep(30);
    server.level = Math.min(LIMIT, server.level + (Date.now() - server.atMs) * perMs);
    server.atMs = Date.now();
    const fits = server.level >= tokens * counted;
    server.sent++;
    if (fits) server.level -= tokens * counted;
    else server.refused++;
    if (fits && Date.now() < endMs) server.taken += tokens * counted;
    const reading = {
      measure: 'tokens',
      limit: LIMIT,
      remaining: server.level,
      fullInMs: ((LIMIT - server.level) / LIMIT) * 60_000,
    };
    await sleep(fits ? headersMs : 30);
    rateLimits.read(admission, [reading]);
    await sleep(fits ? 8000 : 500);
    rateLimits.end(admission);
  }
  const caller = async () => {
    while (Date.now() < endMs) await call();
  };
  const done = call().then(() => Promise.all(Array.from({ length: callers }, caller)));
  await vi.runAllTimersAsync();
  await done;
  return { used: server.taken / (LIMIT + 20 * 60_000 * perMs), refused: server.refused / server.sent };
}

test.each([
  { callers: 8, tokens: 20_000, headersMs: 300 },
  { callers: 200, tokens: 3000, headersMs: 300 },
  { callers: 50, tokens: 8000, headersMs: 30_000 },
  { callers: 50, tokens: 8000, headersMs: 300, counted: 0.5 },
  { callers: 50, tokens: 8000, headersMs: 300, counted: 1.3 },
  { callers: 50, tokens: 8000, headersMs: 300, othersShare: 0.3 },
  { callers: 8, tokens: 70_000, headersMs: 300 },
])('%j uses most of the limit, and is seldom refused', async (options) => {
  const { used, refused } = await simulate(options);
  expect(used).toBeGreaterThan(0.85);
  expect(refused).toBeLessThan(0.05);
});

test('headers with no usable figure are no limit', () => {
  const openai = (limit, remaining) =>
    readingsIn(
      new Headers({
        'x-ratelimit-limit-tokens': limit,
        'x-ratelimit-remaining-tokens': remaining,
        'x-ratelimit-reset-tokens': '1m0.5s',
      }),
    );
  expect(openai('100', '7')).toEqual([{ measure: 'tokens', limit: 100, remaining: 7, fullInMs: 60_500 }]);
  expect([openai('-1', '-1'), openai('0', '0'), openai('many', '1'), openai('Infinity', '1')].flat()).toEqual([]);
});

test('a cap above the limit that a refusal names is lowered, though no header tells of it', async () => {
  const message = 'Request too large for m on tokens per min (TPM): Limit 10000, Requested 32000.';
  const strict = (response, { body }) =>
    (body.max_tokens > 10_000 ? answers(429, { error: { message } }) : fine)(response);
  const { models, model } = await against(strict, { maxOutputTokens: 32_000 });
  const call = async () => (await models.admit(model, request, { least: 0, most: 32_000 }, never)).call();

  expect(await failureOf(call())).toMatchObject({ kind: 'busy', billed: false });
  expect((await call()).message.text).toBe('Fine.');
});

test.each([
  [10_000, 'overflow'],
  [2000, 'busy'],
])('a request above the limit on input, refused with %d tokens free, is %s', async (remaining, kind) => {
  const headers = {
    'anthropic-ratelimit-input-tokens-limit': '10000',
    'anthropic-ratelimit-input-tokens-remaining': `${remaining}`,
  };
  const { call } = await against(answers(429, { error: { type: 'rate_limit_error' } }, headers), {
    transport: 'messages',
  });

  const large = { ...request, messages: [{ role: 'user', text: 'word '.repeat(20_000) }] };
  expect(await failureOf(call(large))).toMatchObject({ kind, billed: false });
});

test('a cap is never lowered to within the thinking that was asked for', async () => {
  const extraBody = { thinking: { type: 'enabled', budget_tokens: 20_000 } };
  const { models, model } = await against(fine, { maxOutputTokens: 32_000, extraBody });
  const context = {
    call: { budget: { tokens: 50_000 }, ceiling: { tokens: 50_000 }, epoch: 1 },
    journal: { steps: [] },
    models,
  };

  expect(capRange(model, 1000, context).least).toBeGreaterThan(20_000);
});
