import { expect, test } from 'vitest';
import { PRICE, startRoute } from '../support/on-provider.ts';
import { against, answers, clientOf, delta, failureOf, fine, request, stop, streams } from './helpers.ts';

const GPT = { name: 'gpt-5.6-terra' };

async function on(route, options, settings) {
  const { provider, config, env } = await startRoute(route, () => ({ text: 'Fine.' }), options, settings);
  const { baseUrl, ...own } = config.providers.p;
  return { provider, ...(await clientOf(baseUrl, own, env)) };
}

test.each([
  [
    'a cheaper endpoint',
    {
      prices: [
        { input: 1, output: 5 },
        { input: 9, output: 45 },
      ],
    },
  ],
  ["the user's own key", { byok: true }],
])("OpenRouter's cost is booked, with %s, and no dearer endpoint serves", async (_, options) => {
  const { call, provider } = await on('openrouter', options, { extraBody: { provider: { sort: 'latency' } } });
  const { usage } = await call(request, GPT);
  expect(usage.costUsd).toBeCloseTo(provider.bill().usd, 10);
  expect(provider.requests[0].sent.provider).toEqual({ sort: 'latency', max_price: { prompt: 2.5, completion: 15 } });
});

test('OpenRouter with no endpoint at the price names the setting', async () => {
  const { call } = await on('openrouter', { prices: [{ input: 9, output: 45 }] });
  expect(await failureOf(call())).toMatchObject({
    kind: 'misconfigured',
    message: expect.stringContaining('higher `price`'),
  });
});

test('a cost is taken from no other server, and a call is halved only if flex served it', async () => {
  const usage = { prompt_tokens: 1e6, completion_tokens: 0, total_tokens: 1e6, cost: 77 };
  const costOn = async (service_tier) => {
    const answer = streams(delta({ content: 'a' }), stop, {
      choices: [],
      service_tier,
      usage: { ...usage, completion_tokens: 1e6 },
    });
    return (await (await against(answer, { price: { input: 2, output: 4 }, flex: true })).call()).usage.costUsd;
  };
  expect([await costOn('flex'), await costOn('default'), await costOn(undefined)]).toEqual([3, 6, 6]);
});

test('a model with no flex tier is not served at the full price', async () => {
  const { call, provider } = await on('responses', {}, { flex: true });
  const { kind, message } = await failureOf(call(request, { name: 'gpt-4.1' }));
  expect([kind, message, provider.bill().calls]).toEqual(['misconfigured', expect.stringContaining('flex: false'), 0]);
});

test('input counts as written to the cache unless the server says how much was', async () => {
  const costWith = async (prompt_tokens_details) => {
    const usage = { prompt_tokens: 3e6, completion_tokens: 1e6, prompt_tokens_details };
    return (await (await against(streams(stop, { choices: [], usage }), { price: PRICE })).call()).usage.costUsd;
  };
  expect(await costWith({ cached_tokens: 1e6, cache_write_tokens: 1e6 })).toBe(0.25 + 3.125 + 2.5 + 15);
  expect(await costWith({ cached_tokens: 1e6 })).toBe(0.25 + 2 * 3.125 + 15);
});

test('a recent GPT gets a breakpoint and a hashed user, and neither once a gateway refuses them', async () => {
  const picky = (response, { raw }) => {
    const [field] = /prompt_cache_breakpoint|safety_identifier/.exec(raw) ?? [];
    (field ? answers(400, { error: { message: `Unknown parameter: '${field}'.` } }) : fine)(response);
  };
  const { call, seen } = await against(picky);
  await call(request, GPT);
  await call(request, GPT);
  await call(request, { name: 'gpt-5.5' });
  expect(seen[0].body.safety_identifier).toMatch(/^[\da-f]{64}$/);
  expect(seen).toHaveLength(5);
});
