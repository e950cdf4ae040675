// The stand-ins are the judge of other tests, so each rule is shown to bite, with clients that are not Muster's.

import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startProvider } from '../support/providers/index.ts';
import { checkSignature } from '../support/providers/sigv4.ts';
import { countTokens } from '../support/providers/tokens.ts';

const GPT = 'gpt-5.6-terra';
const CLAUDE = 'claude-sonnet-5-6';
const LONG = 'some shared words '.repeat(700);
const SCHEMA = { type: 'object', properties: { path: { type: 'string' } } };
const READ = { text: 'Voilà ✓', calls: [{ name: 'read', arguments: { path: 'a.ts' } }] };
const user = (content) => ({ role: 'user', content });
const FORMS = {
  chat: ['/chat/completions', { model: GPT, messages: [user('Hi')] }],
  responses: ['/responses', { model: GPT, input: [user('Hi')] }],
  messages: ['/messages', { model: CLAUDE, max_tokens: 1000, messages: [user('Hi')] }],
};

/** A provider with `post`, which sends a valid request but for the fields given, and the official OpenAI client. */
async function start(format, options = {}, reply = READ) {
  const provider = await startProvider(format, typeof reply === 'function' ? reply : () => reply, {
    key: 'k',
    ...options,
  });
  onTestFinished(() => provider.close());
  async function post(fields = {}, headers = {}, path = FORMS[format][0]) {
    const response = await fetch(provider.url + path, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        authorization: 'Bearer k',
        'anthropic-version': '2023-06-01',
        ...headers,
      },
      body: JSON.stringify({ ...FORMS[format][1], ...fields }),
    });
    const text = await response.text();
    const events = [...text.matchAll(/^data: (\{.*)$/gm)].map(([, data]) => JSON.parse(data));
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      text,
      events,
      body: events[0] ?? JSON.parse(text),
    };
  }
  return Object.assign(provider, { post, client: new OpenAI({ baseURL: provider.url, apiKey: 'k', maxRetries: 0 }) });
}

test('code comes to fewer than four bytes a token', () => {
  const code = readFileSync(new URL('../../src/testing/seen-request.ts', import.meta.url), 'utf8');
  expect(code.length / countTokens(code)).toBeCloseTo(3.5, 0);
});

describe('form', () => {
  const chatTool = (fields) => ({ type: 'function', function: { name: 'read', parameters: SCHEMA, ...fields } });
  const claudeTool = (fields) => ({ name: 'read', input_schema: SCHEMA, ...fields });
  const marked = { type: 'text', text: 'a', cache_control: { type: 'ephemeral' } };
  const breakpoint = { type: 'text', text: 'a', prompt_cache_breakpoint: { mode: 'explicit' } };
  const toolUse = { role: 'assistant', content: [{ type: 'tool_use', id: 'x', name: 'read', input: {} }] };

  test.each([
    ['chat', /Unknown parameter: 'messages\[0\].extra'/, { messages: [{ ...user('a'), extra: 1 }] }],
    ['chat', /Use 'max_completion_tokens'/, { max_tokens: 10 }],
    ['chat', /'temperature' is not supported/, { temperature: 0 }],
    ['chat', /tools\[0\].function.name/, { tools: [chatTool({ name: 'a.b' })] }],
    ['chat', /top level/, { tools: [chatTool({ parameters: { ...SCHEMA, anyOf: [] } })] }],
    ['chat', /additionalProperties/, { tools: [chatTool({ strict: true })] }],
    ['chat', /maximum length 128/, { tools: Array.from({ length: 129 }, (_, i) => chatTool({ name: `t${i}` })) }],
    ['chat', /use \/v1\/responses/, { tools: [chatTool()], reasoning_effort: 'low' }],
    ['chat', /role 'tool'/, { messages: [{ role: 'tool', tool_call_id: 'x', content: 'a' }] }],
    ['chat', /breakpoint is not supported/, { model: 'gpt-4.1', messages: [user([breakpoint])] }],
    ['chat', /Flex is not available/, { model: 'gpt-4.1', service_tier: 'flex' }],
    ['responses', /Unknown parameter: 'messages'/, { messages: [] }],
    ['responses', /max_output_tokens/, { max_output_tokens: 15 }],
    [
      'responses',
      /No tool output/,
      { input: [{ type: 'function_call', call_id: 'x', name: 'read', arguments: '{}' }] },
    ],
    ['responses', /'read' not found/, { tool_choice: { type: 'function', name: 'read' } }],
    ['messages', /^store: Extra inputs/, { store: false }],
    ['messages', /non-empty/, { messages: [user(' ')] }],
    ['messages', /Found 5/, { system: Array(4).fill(marked), cache_control: marked.cache_control }],
    ['messages', /"any" are not supported/, { tools: [claudeTool()], tool_choice: { type: 'any' } }],
    ['messages', /top level/, { tools: [claudeTool({ input_schema: { ...SCHEMA, anyOf: [] } })] }],
    ['messages', /thinking.type.disabled/, { thinking: { type: 'disabled' } }],
    ['messages', /without `tool_result`/, { messages: [user('a'), toolUse, user('b')] }],
    ['messages', /prefill/, { messages: [user('a'), { role: 'assistant', content: 'b' }] }],
  ])('%s refuses with %s', async (format, message, fields) => {
    const provider = await start(format);
    expect((await provider.post(fields)).body.error.message).toMatch(message);
    expect(provider.invalid).toMatchObject([{ status: 400 }]);
    expect(provider.bill().calls).toBe(0);
  });

  test.each(Object.keys(FORMS))('%s checks the key, the model and the window', async (format) => {
    const provider = await start(format, { model: FORMS[format][1].model, contextTokens: 2000 });
    expect((await provider.post()).status).toBe(200);
    await provider.post({}, { authorization: 'Bearer other' });
    await provider.post({ model: 'other' });
    await provider.post({ [format === 'responses' ? 'input' : 'messages']: [user(LONG)] });
    expect(provider.refusals.map(({ status, reason }) => `${status} ${reason}`)).toEqual([
      '401 auth',
      '404 not_found',
      '400 overflow',
    ]);
  });

  test('Messages needs its version, and a model that allows it can be made to call a tool', async () => {
    const { post } = await start('messages');
    expect((await post({}, { 'anthropic-version': '' })).status).toBe(400);
    expect(
      (await post({ model: 'claude-haiku-5-5', tools: [claudeTool()], tool_choice: { type: 'any' } })).status,
    ).toBe(200);
  });
});

describe('replies', () => {
  test('the official client puts a Chat stream together', async () => {
    const { client, bill } = await start('chat');
    const body = { ...FORMS.chat[1], stream_options: { include_usage: true } };
    const { choices, usage } = await client.chat.completions.stream(body).finalChatCompletion();
    expect(choices[0].message).toMatchObject({
      content: READ.text,
      tool_calls: [{ function: { arguments: '{"path":"a.ts"}' } }],
    });
    expect(usage.completion_tokens).toBe(bill().outputTokens);
  });

  test('Responses takes its reasoning back only as it gave it', async () => {
    const provider = await start('responses');
    const { output } = await provider.client.responses.stream(FORMS.responses[1]).finalResponse();
    const [reasoning, , { parsed_arguments: _parsed, ...call }] = output;
    const result = { type: 'function_call_output', call_id: call.call_id, output: 'ok' };
    const answer = (...items) => provider.post({ input: [user('Hi'), ...items, result] });
    expect((await answer(reasoning, call)).status).toBe(200);
    expect(provider.requests[1].toolOutputs).toEqual(['ok']);
    expect((await answer({ ...reasoning, encrypted_content: `${reasoning.encrypted_content}a` }, call)).text).toMatch(
      'invalid_encrypted_content',
    );
    expect((await answer({ ...reasoning, encrypted_content: null }, call)).status).toBe(404);
    expect((await answer(call)).text).toMatch("without its required 'reasoning' item");
    expect(provider.droppedThinking).toEqual([]);
    await answer({ ...call, id: undefined });
    expect(provider.droppedThinking).toHaveLength(1);
  });

  test("Claude's thinking is bound to all that came before it", async () => {
    const provider = await start('messages');
    const messages = [user('Hi')];
    for (let turn = 0; turn < 3; turn++) {
      const { content } = (await provider.post({ system: 'Be brief', messages })).body;
      messages.push(
        { role: 'assistant', content },
        user([{ type: 'tool_result', tool_use_id: content[2].id, content: 'ok' }]),
      );
    }
    expect(provider.requests[2]).toMatchObject({ system: 'Be brief', brief: 'Hi', turn: 2, toolOutputs: ['ok'] });
    const errorAfter = async (edit, fields = {}) => {
      const edited = structuredClone(messages);
      edit(edited);
      return (await provider.post({ system: 'Be brief', messages: edited, ...fields })).body.error?.message;
    };
    const bound = /bound to a different conversation/;
    expect(
      await errorAfter(() => {}, { tool_choice: { type: 'none' }, cache_control: { type: 'ephemeral' } }),
    ).toBeUndefined();
    expect(await errorAfter(() => {}, { system: 'Be long' })).toMatch(bound);
    expect(await errorAfter(() => {}, { tools: [{ name: 'read', input_schema: SCHEMA }] })).toMatch(bound);
    expect(await errorAfter((all) => Object.assign(all[2].content[0], { content: 'shortened' }))).toMatch(bound);
    expect(await errorAfter((all) => all[3].content.shift())).toMatch(bound);
    expect(await errorAfter((all) => Object.assign(all[1].content[0], { thinking: 'other' }))).toMatch(
      /Invalid `signature` in `thinking` block$/,
    );
    expect(provider.droppedThinking).toEqual([]);
    expect(await errorAfter((all) => all[1].content.shift())).toBeUndefined();
    expect(provider.droppedThinking).toHaveLength(1);
  });

  test('a Messages stream has pings, and a call in pieces', async () => {
    const { events } = await (await start('messages')).post({ stream: true });
    const pieces = events.flatMap(({ delta }) => delta?.partial_json ?? []);
    expect(pieces.length).toBeGreaterThan(2);
    expect(JSON.parse(pieces.join(''))).toEqual({ path: 'a.ts' });
    expect(events).toContainEqual({ type: 'ping' });
    expect(events.slice(-2)).toMatchObject([{ delta: { stop_reason: 'tool_use' } }, { type: 'message_stop' }]);
  });

  test.each([
    ['chat', 'max_completion_tokens', '"finish_reason":"length"'],
    ['responses', 'max_output_tokens', '"reason":"max_output_tokens"'],
    ['messages', 'max_tokens', '"stop_reason":"max_tokens"'],
  ])('%s bills the cap for a reply that thinking cut off', async (format, cap, sign) => {
    const { post, bill } = await start(format, {}, { ...READ, thinkingTokens: 8000 });
    const { text } = await post({ [cap]: 4000 });
    expect(text).toContain(sign);
    expect(text).not.toContain('a.ts');
    expect(bill().outputTokens).toBe(4000);
    expect((await post({ [cap]: 8100 })).text).toContain('a.ts');
  });

  test.each([
    ['chat', 'credit', 429, 'credit_balance_exhausted'],
    ['responses', 'policy', 400, 'cyber_policy'],
    ['responses', 'flex_unavailable', 429, 'flex_unavailable'],
    ['messages', 'overloaded', 529, 'overloaded_error'],
    ['messages', 'policy', 200, '"category":"cyber"'],
  ])('%s refuses for %s, and bills only after output', async (format, name, status, sign) => {
    const replies = [{ refuse: name }, { streamError: name }, { streamError: name, afterOutput: true }];
    const { post, bill } = await start(format, {}, () => replies.shift());
    for (const [expected, calls] of [
      [status, 0],
      [200, 0],
      [200, 1],
    ]) {
      expect(await post({ stream: true })).toMatchObject({ status: expected, text: expect.stringContaining(sign) });
      expect(bill().calls).toBe(calls);
    }
  });

  test("a script's error fails the test that ran it", async () => {
    const provider = await startProvider('chat', () => Promise.reject(new Error('unexpected')));
    await expect(
      new OpenAI({ baseURL: provider.url, apiKey: 'any' }).chat.completions.create(FORMS.chat[1]),
    ).rejects.toThrow('400');
    await expect(provider.close()).rejects.toThrow('unexpected');
  });
});

describe('caching', () => {
  const marked = (text) => [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];

  test('GPT-5.6 shares a prefix between siblings only at a breakpoint, and charges for writes', async () => {
    const { post, bill } = await start('responses', { price: { input: 4, output: 0 } });
    const details = async (fields) => (await post(fields)).body.usage.input_tokens_details;
    await post({ instructions: LONG, input: 'one' });
    expect(bill().usd).toBeCloseTo((bill().inputTokens * 5) / 1e6, 9);
    expect((await details({ instructions: LONG, input: 'two' })).cached_tokens).toBe(0);

    const content = [{ type: 'input_text', text: LONG, prompt_cache_breakpoint: { mode: 'explicit' } }];
    const sibling = (text) => ({ input: [{ role: 'developer', content }, user(text)] });
    await post(sibling('one'));
    expect((await details(sibling('two'))).cached_tokens).toBeGreaterThan(2000);
    expect((await details({ ...sibling('two'), prompt_cache_key: 'other' })).cached_tokens).toBe(0);
    expect(
      (await details({ ...sibling('three'), prompt_cache_options: { mode: 'explicit' } })).cache_write_tokens,
    ).toBe(0);
  });

  test('an older GPT shares any prefix in steps of 128, and writes for free', async () => {
    const { post, bill } = await start('chat');
    for (const end of ['one', 'two']) await post({ model: 'gpt-4.1', messages: [user(LONG + end)] });
    expect(bill()).toMatchObject({ cachedInputTokens: 2048, cacheWriteTokens: 0 });
  });

  test('Claude reads no more than 20 blocks back, nothing too short, and no messages under another tool_choice', async () => {
    const { post } = await start('messages');
    const read = async (fields) => (await post(fields)).body.usage.cache_read_input_tokens;
    const longer = (count) => ({ messages: [user(LONG), ...Array(count).fill(user('more')), user(marked('last'))] });
    await post({ messages: [user(marked(LONG))] });
    expect(await read(longer(25))).toBe(0);
    expect(await read(longer(10))).toBeGreaterThan(2000);
    expect(await read({ ...longer(10), tool_choice: { type: 'none' } })).toBe(0);
    await post({ system: marked('short') });
    expect(await read({ system: marked('short') })).toBe(0);
  });

  test('Claude through OpenRouter caches only what is marked', async () => {
    const { post, bill } = await start('chat', { openrouter: true });
    const ask = (system) =>
      post({ model: 'anthropic/claude-sonnet-5.6', messages: [{ role: 'system', content: system }, user('Hi')] });
    for (const system of [LONG, LONG, marked(LONG)]) await ask(system);
    expect(bill().cachedInputTokens).toBe(0);
    await ask(marked(LONG));
    expect(bill().cachedInputTokens).toBeGreaterThan(2000);
  });

  test('an entry cannot be read before its response has begun', async () => {
    let release = () => {};
    const bothArrived = new Promise((resolve) => {
      release = resolve;
    });
    const provider = await start('messages', {}, () => {
      if (provider.requests.length === 2) release(READ);
      return bothArrived;
    });
    const post = () => provider.post({ system: marked(LONG) });
    await Promise.all([post(), post()]);
    expect(provider.bill().cachedInputTokens).toBe(0);
    await post();
    expect(provider.bill().cachedInputTokens).toBe(provider.bill().cacheWriteTokens / 2);
  });
});

describe('limits and prices', () => {
  test('OpenAI counts the cap, and its wait is the true one', async () => {
    const { post, admitted } = await start('chat', { tokensPerMinute: 10_000, minuteMs: 1500 });
    expect((await post({ max_completion_tokens: 10_001 })).body.error.message).toMatch(
      /^Request too large .* Limit 10000, Requested 10001/,
    );
    const full = () => post({ max_completion_tokens: 10_000 });
    expect((await full()).headers['x-ratelimit-limit-tokens']).toBe('10000');
    const { status, headers } = await full();
    expect(status).toBe(429);
    await sleep(Number(headers['retry-after-ms']) + 5);
    expect((await full()).status).toBe(200);
    expect(admitted.map(({ tokens }) => tokens)).toEqual([10_000, 10_000]);
  });

  test('Anthropic counts neither the cap nor cache reads, but counts output', async () => {
    const replies = [READ, READ, { thinkingTokens: 5000 }];
    const { post } = await start('messages', { tokensPerMinute: 3000 }, () => replies.shift());
    const cached = () =>
      post({ max_tokens: 64_000, system: [{ type: 'text', text: LONG, cache_control: { type: 'ephemeral' } }] });
    expect((await cached()).headers['anthropic-ratelimit-input-tokens-remaining']).toBe('1000');
    expect((await cached()).status).toBe(200);
    expect(await post({ system: LONG })).toMatchObject({
      status: 429,
      headers: { 'retry-after': expect.stringMatching(/^\d+$/) },
    });
    await cached();
    expect((await cached()).text).toMatch('600 output tokens per minute');
  });

  test('flex halves the bill and is echoed', async () => {
    const { post, bill } = await start('responses');
    await post();
    const { usd } = bill();
    expect((await post({ service_tier: 'flex' })).body.service_tier).toBe('flex');
    expect(bill().usd / usd).toBeCloseTo(1.5);
  });

  test('OpenRouter charges the most that max_price allows', async () => {
    const { post, bill } = await start('chat', { openrouter: true, price: { input: 1, output: 2 } });
    const within = (prompt) => post({ provider: { max_price: { prompt, completion: 2 } } });
    const [dear, cheap] = [(await post({ stream: true })).events.at(-1).usage.cost, (await within(1)).body.usage.cost];
    expect(dear / cheap).toBeCloseTo(3);
    expect((await within(0.5)).status).toBe(404);
    expect(bill().usd).toBe(dear + cheap);
  });
});

describe('platforms', () => {
  test('Vertex takes the model from the path and the version from the body', async () => {
    const { post } = await start('messages', { platform: 'vertex' });
    const path = `/projects/p/locations/global/publishers/anthropic/models/${CLAUDE}:rawPredict`;
    const statusOf = async (fields) => (await post(fields, {}, path)).status;
    expect(await statusOf({ model: undefined, anthropic_version: 'vertex-2023-10-16' })).toBe(200);
    expect(await statusOf({ anthropic_version: 'vertex-2023-10-16' })).toBe(400);
    expect(await statusOf({ model: undefined })).toBe(400);
  });

  test("a signature from Amazon's own signer holds only for its body, key and time", () => {
    vi.setSystemTime('2026-01-02T03:04:05Z');
    onTestFinished(() => vi.useRealTimers());
    const headers = {
      host: '127.0.0.1',
      'x-amz-date': '20260102T030405Z',
      authorization:
        'AWS4-HMAC-SHA256 Credential=id/20260102/us-east-1/bedrock/aws4_request, SignedHeaders=host;x-amz-date, Signature=a1c025ac5e5ce198f07c1c892d66bf7516d7a5653794461b6861df3cfa0ccd2d',
    };
    const check = (body, secretAccessKey) => () =>
      checkSignature(
        { method: 'POST', path: '/model/a%3A0/invoke', headers, bytes: body },
        { accessKeyId: 'id', secretAccessKey },
        'bedrock',
      );
    expect(check('{}', 'secret')).not.toThrow();
    expect(check('{ }', 'secret')).toThrow('does not match');
    expect(check('{}', 'other')).toThrow('does not match');
    vi.setSystemTime('2026-01-02T03:14:05Z');
    expect(check('{}', 'secret')).toThrow('expired');
  });

  test('Bedrock reserves the cap, and streams binary frames with its errors among them', async () => {
    const options = {
      platform: 'bedrock',
      credentials: { accessKeyId: 'id', secretAccessKey: 'secret' },
      tokensPerMinute: 5000,
    };
    const { url } = await start('messages', options, { ...READ, streamError: 'rate_limit', afterOutput: true });
    const post = (max_tokens, authorization = 'Bearer k') =>
      fetch(`${url}/model/us.anthropic.${CLAUDE}-v1%3A0/invoke-with-response-stream`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization },
        body: JSON.stringify({ anthropic_version: 'bedrock-2023-05-31', max_tokens, messages: [user('Hi')] }),
      });
    expect((await post(1000, 'AWS4-HMAC-SHA256 unsigned')).status).toBe(403);
    expect((await post(5000)).headers.get('x-amzn-errortype')).toBe('ThrottlingException');

    const bytes = Buffer.from(await (await post(1000)).arrayBuffer());
    const frames = [];
    for (let at = 0; at < bytes.length; at += bytes.readUInt32BE(at))
      frames.push(bytes.subarray(at, at + bytes.readUInt32BE(at)));
    expect(frames.pop().toString()).toContain('throttlingException');
    const payloads = frames.map((frame) => JSON.parse(frame.subarray(12 + frame.readUInt32BE(4), -4)));
    const events = payloads.map((payload) => JSON.parse(Buffer.from(payload.bytes, 'base64')));
    expect(events.map(({ delta }) => delta?.text ?? '').join('')).toBe(READ.text);
  });
});
