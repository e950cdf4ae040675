import { describe, expect, test } from 'vitest';
import { UsageError } from '../../src/contracts/errors.ts';
import { lookUp } from '../../src/models/catalog.ts';
import { routeModels } from '../../src/models/routing.ts';
import { firstForm } from '../../src/models/transports/form.ts';
import { answers, configOf, serve } from './helpers.ts';

const route = async (file, env = {}, choices = {}) => routeModels(await configOf(file, env), choices);
const first = async (...given) => (await route(...given)).explore[0];
const namesOf = (routing) =>
  Object.values(routing).map((models) => models.map(({ provider, name }) => `${provider}:${name}`).join(' '));

const providers = { a: { baseUrl: 'http://a.test/v1' }, b: { baseUrl: 'http://b.test/v1' } };

test("with no server there is no model, whatever a playbook wishes; the user's own choice is refused", async () => {
  expect(await route(undefined, {}, { playbook: { verify: 'big' } })).toBeUndefined();
  await expect(route(undefined, {}, { flag: 'big' })).rejects.toThrow(/"big".*OPENAI_BASE_URL/);
  await expect(route(undefined, { MUSTER_MODEL: 'big' })).rejects.toThrow(UsageError);
});

test('flag, playbook, MUSTER_MODEL and file rank in that order, where an override is allowed', async () => {
  const models = { default: ['small', 'b/spare'], verify: 'b/org/big' };
  const file = { providers, models, overridable: ['explore', 'edit'] };
  const env = { MUSTER_MODEL: 'env' };
  const playbook = { edit: 'book', plan: 'org/book' };
  const usual = 'a:small b:spare';
  expect(namesOf(await route(file))).toEqual([usual, usual, 'b:org/big', usual]);
  expect(namesOf(await route(file, env, { playbook }))).toEqual(['a:env', 'a:book', 'b:org/big', 'a:org/book']);
  expect(namesOf(await route(file, env, { playbook, flag: 'b/f' }))).toEqual(['b:f', 'b:f', 'b:org/big', 'a:org/book']);
  await expect(route({ ...file, overridable: [] }, {}, { flag: 'f' })).rejects.toThrow(/overridable/);
});

test('OPENAI_API_KEY alone gives a priced default, and the key is not pinned', async () => {
  const model = await first(undefined, { OPENAI_API_KEY: 'sk-secret' });
  expect(model).toMatchObject({ provider: 'openai', baseUrl: 'https://api.openai.com/v1', maxOutputTokens: 32_768 });
  expect(model.price.tiers[0].input).toBeGreaterThan(model.price.input);
  expect(model.price.input).toBeGreaterThan(model.price.cachedInput);
  expect(JSON.stringify(model)).not.toContain('secret');
});

describe('windows and prices', () => {
  const at = (OPENAI_BASE_URL, flag) => first(undefined, { OPENAI_BASE_URL }, { flag });

  test.each([
    ['https://openrouter.ai/api/v1', 'openai/gpt-4o'],
    ['https://team.openai.azure.com/openai/v1', 'gpt-4.1'],
    ['https://api.deepseek.com', 'deepseek-v4-pro'],
    ['https://generativelanguage.googleapis.com/v1beta/openai/', 'gemini-2.5-pro'],
    ['https://api.anthropic.com/v1/', 'claude-sonnet-4-6'],
    ['https://api.groq.com/openai/v1', 'llama-3.3-70b-versatile'],
  ])('are known at %s for %s', async (url, name) => {
    const model = await at(url, name);
    expect(model.name).toBe(name);
    expect(model.price.output).toBeGreaterThan(model.price.cachedInput);
  });

  test.each([
    ['http://localhost:8080/v1', 'gpt-4o'],
    ['https://gateway.test/v1', 'gpt-4o'],
    ['https://api.openai.com/v1', 'unheard-of'],
  ])('are unknown at %s for %s', async (url, name) => {
    expect(await at(url, name)).toMatchObject({ price: null, contextTokens: 128_000, maxOutputTokens: 8192 });
  });

  test('a price that follows the time of day is pinned at its highest', async () => {
    const { calcPrice } = await import('@pydantic/genai-prices');
    const hourly = Array.from({ length: 24 }, (_, hour) => {
      const options = { providerId: 'deepseek', timestamp: new Date(Date.now() + hour * 3_600_000) };
      return calcPrice({ output_tokens: 1e6 }, 'deepseek-v4-pro', options).total_price;
    });
    expect((await at('https://api.deepseek.com', 'deepseek-v4-pro')).price.output).toBeCloseTo(Math.max(...hourly));
  });

  test("a model's own settings win over its provider's", async () => {
    const own = { contextTokens: 16_000, price: { input: 1, output: 2 } };
    const file = {
      providers: { a: { ...providers.a, contextTokens: 64_000, maxOutputTokens: undefined, models: { own } } },
    };
    const price = { input: 1, cachedInput: 1, output: 2 };
    expect(await first(file, {}, { flag: 'own' })).toMatchObject({
      contextTokens: 16_000,
      maxOutputTokens: 4000,
      price,
    });
    expect(await first(file, {}, { flag: 'other' })).toMatchObject({ contextTokens: 64_000, price: null });
    file.providers.a.maxOutputTokens = 9000;
    await expect(first(file, {}, { flag: 'own' })).rejects.toThrow(/maxOutputTokens \(9000\)/);
  });
});

describe('with an address and no model name', () => {
  const ask = async (handler) => {
    const { url, seen } = await serve(handler, { lists: true });
    return { model: await first(undefined, { OPENAI_BASE_URL: url }), seen };
  };

  test("the server's only model is taken, with its window", async () => {
    const { model, seen } = await ask(answers(200, { data: [{ id: 'org/only', max_model_len: 8192 }] }));
    expect(model).toMatchObject({ provider: 'env', name: 'org/only', contextTokens: 8192, maxOutputTokens: 2048 });
    expect(seen.map(({ path }) => path)).toEqual(['/v1/models']);
  });

  test('several are listed, and none is refused', async () => {
    const data = Array.from({ length: 300 }, (_, i) => ({ id: `m${i}` }));
    await expect(ask(answers(200, { data }))).rejects.toThrow(/300 models: m0, m1, .*m19, …\. Choose one with --model/);
    await expect(ask(answers(200, { data: [] }))).rejects.toThrow(/has no model/);
  });

  test.each([answers(404, ''), answers(200, '<html>'), (response) => response.destroy()])(
    'a server that does not say gets a default name (%#)',
    async (handler) => expect((await ask(handler)).model.name).toBe('default'),
  );
});

test('a named model gets the window that its server lists, which is asked once and not if a window is set', async () => {
  const data = [
    { id: 'Qwen/Qwen3-32B', max_model_len: 32_768 },
    { id: 'other', max_model_len: 4096 },
  ];
  const { url, seen } = await serve(answers(200, { data }), { lists: true });
  const named = (settings) =>
    first({ providers: { gpu: { baseUrl: url, ...settings } } }, {}, { flag: 'gpu/Qwen/Qwen3-32B' });

  expect(await named({})).toMatchObject({ contextTokens: 32_768, maxOutputTokens: 8192 });
  expect(await named({ contextTokens: 16_384 })).toMatchObject({ contextTokens: 16_384 });
  expect(seen).toHaveLength(1);
});

describe('ANTHROPIC_API_KEY', () => {
  const key = { ANTHROPIC_API_KEY: 'sk-ant' };

  test('alone gives a default whose cache writes are priced, with room to think', async () => {
    const model = await first(undefined, key);
    expect(model).toMatchObject({ provider: 'anthropic', name: 'claude-sonnet-5-5', maxOutputTokens: 32_768 });
    expect(model.price.cacheWrite).toBeCloseTo(1.25 * model.price.input);
  });

  test("beside OpenAI's key serves only the models named for it", async () => {
    const both = { ...key, OPENAI_API_KEY: 'sk' };
    expect((await first(undefined, both)).provider).toBe('openai');
    expect((await first(undefined, both, { flag: 'claude-opus-5' })).provider).toBe('anthropic');
  });

  test('adds nothing to an address or a list of providers', async () => {
    const router = { ...key, OPENAI_BASE_URL: 'https://openrouter.ai/api/v1' };
    expect(await first(undefined, router, { flag: 'anthropic/claude-opus-5' })).toMatchObject({ provider: 'env' });
    const { providers } = await configOf({ providers: { own: { baseUrl: 'http://127.0.0.1:1/v1' } } }, key);
    expect(providers.map(({ name }) => name)).toEqual(['own']);
  });
});

test.each([
  ['https://api.anthropic.com/v1', 'chat'],
  ['https://api.anthropic.com', 'messages'],
  ['https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1', 'chat'],
  ['https://bedrock-runtime.eu-west-1.amazonaws.com', 'messages'],
  ['https://aiplatform.googleapis.com/v1/projects/p/locations/global/endpoints/openapi', 'chat'],
  ['https://us-east5-aiplatform.googleapis.com/v1', 'messages'],
  ['https://gateway.test/api.openai.com/v1', 'chat'],
])('%s is spoken to by %s', (baseUrl, transport) => {
  expect(firstForm({ name: 'p', baseUrl }, 'm').transport).toBe(transport);
});

test.each([
  ['https://api.openai.com/v1', 'text-embedding-3-small'],
  ['https://generativelanguage.googleapis.com/v1beta/openai', 'models/gemini-embedding-001'],
  ['https://generativelanguage.googleapis.com/v1beta/openai', 'models/gemini-2.5-pro'],
  ['https://bedrock-runtime.us-east-1.amazonaws.com', 'global.anthropic.claude-sonnet-5-5'],
  ['https://bedrock-runtime.us-east-1.amazonaws.com', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0'],
  ['https://aiplatform.googleapis.com/v1', 'claude-sonnet-4-5@20250929'],
])('at %s, %s has a price', async (baseUrl, name) => {
  expect((await lookUp({ name: 'p', baseUrl }, name)).price.input).toBeGreaterThan(0);
});

test('`flex` is pinned for the providers that have the tier, unless a model says otherwise', async () => {
  const providers = {
    gpt: { baseUrl: 'https://api.openai.com/v1', models: { 'gpt-4.1': { flex: false } } },
    claude: { baseUrl: 'https://api.anthropic.com' },
  };
  const models = { default: ['gpt/gpt-5.6-terra', 'gpt/gpt-4.1', 'claude/claude-opus-5'] };
  const { explore } = await routeModels(await configOf({ flex: true, providers, models }), {});
  expect(explore.map(({ flex }) => flex)).toEqual([true, undefined, undefined]);
});
