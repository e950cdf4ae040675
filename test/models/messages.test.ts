import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NO_METADATA, startRoute } from '../support/on-provider.ts';
import { tempFolder } from '../support/repository.ts';
import { against, answers, clientOf, failureOf, following, never, request, SSE, tool } from './helpers.ts';

const READ = { text: 'Voilà ✓', calls: [{ name: 'read_file', arguments: { path: 'a' } }] };
const NAME = { name: 'claude-sonnet-5-5' };

function stubEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

async function onClaude(script, route = 'anthropic') {
  const { provider, config, env } = await startRoute(route, script);
  stubEnv(env);
  const { baseUrl, ...settings } = config.providers.p;
  const { call, models, model } = await clientOf(baseUrl, settings, env);
  return { provider, models, model: { ...model, ...NAME }, call: (asked = request) => call(asked, NAME) };
}

const named =
  (...events) =>
  (response) =>
    response
      .writeHead(200, SSE)
      .end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
const block = (index, content_block) => ({ type: 'content_block_start', index, content_block });
const ending = (stop_reason) => ({ type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 9 } });
const MESSAGES = { transport: 'messages' };

test('thinking goes back unchanged, and is left out once the tools have changed', async () => {
  const { call, provider } = await onClaude(() => READ);
  const second = following((await call()).message);
  const third = following((await call(second)).message, second);
  expect(provider.droppedThinking).toEqual([]);

  await call({ ...third, tools: [tool('submit')] });

  const types = provider.requests.map(({ sent }) => sent.messages[1]?.content.map(({ type }) => type));
  expect(types).toEqual([undefined, ['thinking', 'text', 'tool_use'], ['text', 'tool_use']]);
  expect(provider.invalid).toEqual([]);
});

test('thinking that the provider no longer accepts is dropped for that call alone', async () => {
  const { call, provider } = await onClaude(() => READ);
  const { message } = await call();

  await call(following(message, { ...request, messages: [{ role: 'user', text: 'Another start.' }] }));
  await call(following(message));

  expect(provider.invalid).toHaveLength(1);
  expect(provider.requests.map(({ sent }) => sent.messages[1]?.content[0].type)).toEqual([
    undefined,
    'text',
    'thinking',
  ]);
});

test.each([
  ['cut off in thought', { ...READ, thinkingTokens: 9000 }, 'length'],
  ['empty', { thinkingTokens: 0 }, 'complete'],
  ['only thought', {}, 'complete'],
  ['a call with broken arguments', { calls: [{ name: 'read_file', arguments: '{"pa' }] }, 'complete'],
])('a conversation goes on after a reply that is %s', async (_, reply, end) => {
  const { call, provider } = await onClaude(() => reply);
  const first = await call();
  const outputs = first.message.calls.length > 0 ? [{ role: 'tool', outputs: [''] }] : [];

  await call({
    ...request,
    messages: [...request.messages, first.message, ...outputs, { role: 'user', text: 'Go on.' }],
  });

  expect([first.end, provider.invalid]).toEqual([end, []]);
});

test('redacted thinking is kept, and counts that a later event leaves out stand', async () => {
  const usage = { input_tokens: 3, cache_read_input_tokens: 50, cache_creation_input_tokens: 7, output_tokens: 1 };
  const redacted = { type: 'redacted_thinking', data: 'opaque' };
  const use = { type: 'tool_use', id: 'toolu_1', name: 'search', input: {} };
  const stream = named(
    { type: 'message_start', message: { usage } },
    block(0, redacted),
    block(1, use),
    ending('tool_use'),
  );
  const { call, seen } = await against(stream, MESSAGES);

  const reply = await call();
  await call(following(reply.message));

  expect(reply.usage).toMatchObject({ inputTokens: 60, cachedInputTokens: 50, cacheWriteTokens: 7, outputTokens: 9 });
  expect(seen[1].body.messages[1].content).toEqual([redacted, use]);
});

test("nothing of Anthropic's in the environment reaches another provider", async () => {
  stubEnv({
    ANTHROPIC_API_KEY: 'secret-1',
    ANTHROPIC_AUTH_TOKEN: 'secret-2',
    ANTHROPIC_CUSTOM_HEADERS: 'x-own: secret-3',
  });
  const { call, seen } = await against(named(ending('end_turn')), MESSAGES);
  await call();
  expect(seen[0].path).toBe('/v1/messages');
  expect(JSON.stringify(seen[0].headers)).not.toMatch(/secret|none/);
});

test.each([
  ['a web page', answers(200, '<html>', { 'content-type': 'text/html' }), 'misconfigured', /not a model API/],
  ['a redirect', answers(307, '', { location: 'http://127.0.0.1:1/' }), 'misconfigured', /redirects/],
  ['a stream that ends early', named(block(0, { type: 'text', text: 'Hal' })), 'flaky', /before the end/],
  [
    'a stream that breaks',
    (response) => response.writeHead(200, SSE).write('event: ping\n', () => response.destroy()),
    'flaky',
    /broke/,
  ],
  [
    'an event that is not JSON',
    (response) => response.writeHead(200, SSE).end('event: message_start\ndata: {\n\n'),
    'flaky',
    /cannot be read/,
  ],
])('%s is told for what it is', async (_, handler, kind, message) => {
  const { call } = await against(handler, MESSAGES);
  expect(await failureOf(call())).toMatchObject({ kind, message: expect.stringMatching(message) });
});

describe.each(['anthropic', 'bedrock', 'vertex'])('on %s', (route) => {
  test.each([
    [{ refuse: 'rate_limit' }, 'busy', false],
    [{ streamError: 'overloaded' }, 'busy', false],
    [{ streamError: 'overloaded', afterOutput: true }, 'busy', true],
    [{ refuse: 'server_error' }, 'flaky', true],
  ])('%j is %s, billed: %s', async (fault, kind, billed) => {
    const { call } = await onClaude(() => fault, route);
    expect(await failureOf(call())).toMatchObject({ kind, billed });
  });
});

test.each([
  ['bedrock', /aws sts get-caller-identity/],
  ['vertex', /gcloud auth application-default login/],
])('%s without credentials says how to give them, and sends nothing', async (dialect, advice) => {
  const none = `${tempFolder()}/none`;
  const aws = Object.keys(process.env).filter((name) => name.startsWith('AWS_'));
  stubEnv({
    ...Object.fromEntries(aws.map((name) => [name, undefined])),
    ...NO_METADATA,
    HOME: none,
    GOOGLE_APPLICATION_CREDENTIALS: none,
  });
  const { call, seen } = await against(answers(500, ''), { dialect });
  expect(await failureOf(call())).toMatchObject({ billed: false, message: expect.stringMatching(advice) });
  expect(seen).toEqual([]);
});

test.each(['anthropic', 'responses'])(
  '%s counts a request for free, and the bound holds what is then billed',
  async (route) => {
    const { models, model, call, provider } = await onClaude(() => READ, route);
    const bound = await models.count(model, request, never);
    expect(provider.bill().calls).toBe(0);
    const { inputTokens } = (await call()).usage;
    expect(bound).toBeGreaterThanOrEqual(inputTokens);
    expect(bound).toBeLessThan(inputTokens * 1.2);
  },
);

test('a refusal keeps its reason, and its output of nothing is no estimate', async () => {
  const start = { type: 'message_start', message: { usage: { input_tokens: 50 } } };
  const delta = { stop_reason: 'refusal', stop_details: { category: 'cyber', explanation: 'It may do harm.' } };
  const { call } = await against(named(start, { type: 'message_delta', delta, usage: { output_tokens: 0 } }), MESSAGES);

  expect(await call()).toMatchObject({
    end: 'refusal',
    refusal: 'cyber: It may do harm',
    usage: { outputTokens: 0, estimated: false },
  });
});

test.each([
  [400, 'reasoning_effort: Extra inputs are not permitted', /Correct the provider in config.yaml\.$/],
  [400, '`max_tokens` must be greater than `thinking.budget_tokens`', /Set maxOutputTokens in config.yaml above it/],
  [400, 'Invocation of model ID x with on-demand throughput isn’t supported', /Name a model/],
  [404, 'model: claude-sonet', /Check the address\.$/],
])('%d "%s" names the setting', async (status, message, advice) => {
  const { call } = await against(answers(status, { error: { message } }), MESSAGES);

  expect(await failureOf(call())).toMatchObject({ kind: 'misconfigured', message: expect.stringMatching(advice) });
});
