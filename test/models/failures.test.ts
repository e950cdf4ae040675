import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, test } from 'vitest';
import {
  against,
  answers,
  clientOf,
  delta,
  events,
  failureOf,
  fine,
  listen,
  request,
  SSE,
  streams,
} from './helpers.ts';

const error = (message, fields = {}) => ({ error: { message, ...fields } });
const failure = async (handler, settings, env) => failureOf((await against(handler, settings, env)).call());

test.each([
  [429, error('You exceeded your current quota', { code: 'insufficient_quota' }), 'no_credit'],
  [429, [error('You exceeded your current quota', { code: 429, status: 'RESOURCE_EXHAUSTED' })], 'busy'],
  [429, error('Rate limit reached. Please reduce the length of your prompt', { code: 'rate_limit_exceeded' }), 'busy'],
  [429, error('Request too large for m on tokens per min', { code: 'rate_limit_exceeded' }), 'overflow'],
  [402, error('Insufficient Balance'), 'no_credit'],
  [400, error('Your credit balance is too low to access the API'), 'no_credit'],
  [529, error('Overloaded'), 'busy'],
  [503, error('Loading model', { code: 503 }), 'flaky'],
  [401, '', 'misconfigured'],
  [403, error('Forbidden'), 'misconfigured'],
  [400, [error('API key not valid. Please pass a valid API key.', { code: 400 })], 'misconfigured'],
  [404, { error: "model 'm' not found" }, 'misconfigured'],
  [400, error('m is not a valid model ID'), 'misconfigured'],
  [400, error('max_tokens is too large: 500. This model supports at most 256 completion tokens'), 'misconfigured'],
  [400, error("Unknown parameter: 'top_k'."), 'misconfigured'],
  [400, error('The prompt was filtered', { code: 'content_filter' }), 'rejected'],
  [403, error('m requires moderation and your input was flagged', { code: 403 }), 'rejected'],
  [422, { detail: [{ msg: 'Field required' }] }, 'rejected'],
  [400, error('Too much', { code: 'context_length_exceeded' }), 'overflow'],
  [
    400,
    { object: 'error', message: "'max_tokens' is too large. This model's maximum context length is 4096" },
    'overflow',
  ],
  [400, error('Too much', { code: 400, type: 'exceed_context_size_error' }), 'overflow'],
  [500, error('Context size has been exceeded.'), 'overflow'],
  [
    400,
    error('Provider returned error', { metadata: { raw: 'prompt is too long: 9 tokens > 8 maximum' } }),
    'overflow',
  ],
  [400, [error('The input token count (9) exceeds the maximum number of tokens allowed (8).')], 'overflow'],
  [413, '<html>Request Entity Too Large</html>', 'overflow'],
])('HTTP %i %j is %s, unbilled and sent once', async (status, body, kind) => {
  const { call, seen, url } = await against(answers(status, body));
  expect(await failureOf(call())).toMatchObject({ kind, billed: false, message: expect.stringContaining(url) });
  expect(seen).toHaveLength(1);
});

test.each([
  ['an error under HTTP 200', answers(200, { error: { code: 429 } }), 'busy'],
  ['an error in a choice', streams({ choices: [{ finish_reason: 'error', ...error('Slow', { code: 429 }) }] }), 'busy'],
  ['a policy named in a stream', streams(error('Stopped', { code: 'bio_policy' })), 'flagged'],
  ['the wrong region', streams(error('Stopped', { code: 'data_residency_mismatch' })), 'misconfigured'],
  [
    'a quota after an empty delta',
    streams(delta({ role: 'assistant', content: '' }), error('', { code: 'credit_balance_exhausted' })),
    'no_credit',
  ],
  ["Gemini's overload", answers(503, [{ error: { code: 503, status: 'UNAVAILABLE', message: 'Try later.' } }]), 'busy'],
  ['an overload in words', answers(503, error('The model is overloaded.')), 'busy'],
])('%s, before any output, is not billed', async (_, handler, kind) => {
  expect(await failure(handler)).toMatchObject({ kind, billed: false });
});

const begun = events(delta({ content: 'Hal' }));

test.each([
  ['HTTP 500', answers(500, error('Oops')), 'flaky'],
  ["a gateway's timeout", answers(504, 'context deadline exceeded'), 'flaky'],
  ['an error in a stream', streams(delta({ content: 'a' }), error('No credit', { code: 402 })), 'no_credit'],
  ['a fault in a stream, before any output', streams(error('Oops', { code: 'server_error' })), 'flaky'],
  ['a server that gives up', streams(delta({}, 'insufficient_system_resource')), 'flaky'],
  ['a stream that closes early', (response) => response.writeHead(200, SSE).end(begun), 'flaky'],
  ['a stream that breaks', (response) => response.writeHead(200, SSE).write(begun, () => response.destroy()), 'flaky'],
  ['a connection that breaks', (response) => response.destroy(), 'flaky'],
  ['an event that is not JSON', (response) => response.writeHead(200, SSE).end('data: {"cho\n\n'), 'flaky'],
  ['an event of another shape', streams({ choices: 'none' }), 'flaky'],
  ['an empty answer', answers(200, ''), 'flaky'],
  ['a web page', answers(200, '<!doctype html>'), 'misconfigured'],
])('%s may have been billed', async (_, handler, kind) => {
  expect(await failure(handler)).toMatchObject({ kind, billed: true });
});

test('a closed port is unreachable and unbilled', async () => {
  const server = createServer();
  const url = `http://127.0.0.1:${await listen(server)}/v1`;
  await once(server.close(), 'close');
  const message = expect.stringMatching(/cannot be reached: .*ECONNREFUSED.*Check that it is running/);
  expect(await failureOf((await clientOf(url)).call())).toMatchObject({ kind: 'unreachable', billed: false, message });
});

test('a redirect is reported, and the key does not follow it', async () => {
  const { call, seen } = await against(answers(307, '', { location: '/elsewhere' }));
  expect(await failureOf(call())).toMatchObject({
    kind: 'misconfigured',
    message: expect.stringContaining('/elsewhere'),
  });
  expect(seen).toHaveLength(1);
});

test('the idle timer ends silence, before the answer and within it', async () => {
  const handlers = [() => {}, (response) => response.writeHead(200, SSE).write(begun)];
  for (const { kind, message } of await Promise.all(handlers.map((each) => failure(each, { idleSeconds: 0.05 })))) {
    expect([kind, message]).toEqual(['flaky', expect.stringMatching(/went silent.*idleSeconds/)]);
  }
});

test('an answer without end is dropped at the limit', async () => {
  const chunk = events(delta({ content: 'x'.repeat(60_000) }));
  const { message } = await failure((response) => {
    response.writeHead(200, SSE).on('drain', () => response.write(chunk.repeat(2)));
    response.write(chunk.repeat(2));
  });
  expect(message).toContain('more than 4 MiB');
});

test.each([false, true])('an abort gives its reason and closes the connection (answer begun: %s)', async (started) => {
  const abort = new AbortController();
  let closed: Promise<unknown>;
  const { call } = await against((response) => {
    closed = once(response, 'close');
    if (started) response.writeHead(200, SSE).write(begun);
    setTimeout(() => abort.abort(new Error('Cancelled')), 10);
  });
  expect(await call(request, abort).catch((thrown) => thrown)).toBe(abort.signal.reason);
  await closed;
});

test('a message is one short line without the key, a header or terminal codes', async () => {
  const echo = (response, { headers }) =>
    answers(401, error(`\x1b[31m${headers.authorization}\n${headers['x-token']} ${'long '.repeat(9999)}`))(response);
  const settings = { keyEnv: 'MY_KEY', headers: { 'x-token': 'header-secret' } };
  const { message } = await failure(echo, settings, { MY_KEY: 'sk-very-secret' });
  expect(message).toMatch(/^[ -~…]{1,700}$/);
  expect(message).toContain('Check MY_KEY');
  expect(message).not.toContain('secret');
});

describe('the time to wait', () => {
  test.each([
    [429, { 'retry-after': '120' }, '', 120_000],
    [429, { 'retry-after': '1', 'retry-after-ms': '250' }, '', 250],
    [429, { 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, '', 0],
    [429, { 'retry-after': '99999999999' }, '', 3_600_000],
    [429, { 'retry-after': 'soon' }, '', undefined],
    [429, {}, 'Please retry in 1.5s.', 1500],
    [429, {}, 'Please try again in 1m30.5s.', 90_500],
    [429, {}, 'Please try again in 340ms.', 340],
    [429, {}, 'Try again in 20 milliseconds.', 20],
    [402, { 'retry-after': '3' }, '', 3000],
  ])('HTTP %i %j %j', async (status, headers, text, retryAfterMs) => {
    expect(await failure(answers(status, error(text), headers))).toMatchObject({ kind: 'busy', retryAfterMs });
  });

  test('a date', async () => {
    const headers = { 'retry-after': new Date(Date.now() + 1_800_000).toUTCString() };
    expect((await failure(answers(429, '', headers))).retryAfterMs / 1_800_000).toBeCloseTo(1, 0);
  });
});

describe('adapting to a refusal', () => {
  const done = { type: 'response.completed', response: { status: 'completed', output: [] } };
  const reply = (response, { path }) => (path.endsWith('/responses') ? streams(done) : fine)(response);

  test.each([
    ['max_tokens', "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'", { max_completion_tokens: 500 }],
    ['tool_choice', 'Thinking mode does not support this tool_choice', { tools: expect.any(Array) }],
    ['temperature', "Unsupported value: 'temperature' does not support 0.2", {}, { extraBody: { temperature: 0.2 } }],
    ['stream_options', 'Unrecognized request argument supplied: stream_options', { stream: true }],
    ['stream', 'Your organization must be verified to stream this model.', {}],
    ['messages', 'To use function tools, use /v1/responses or set reasoning_effort', { max_output_tokens: 500 }],
    ['include', 'Encrypted content is not supported with this model.', { store: false }, { transport: 'responses' }],
    ['tools', 'library/m does not support tools', { response_format: { type: 'json_schema' } }],
    ['tools', 'tool_choice="required" requires --tool-call-parser to be set', { response_format: {} }],
  ])('of %s (%s) happens once for a model', async (field, said, kept, settings = {}) => {
    const refuse = answers(400, error(said));
    const { call, seen } = await against(
      (response, sent) => (field in sent.body ? refuse : reply)(response, sent),
      settings,
    );
    await Promise.all([call(), call()]);
    await call();
    expect(seen).toHaveLength(5);
    expect(seen[4].body).toMatchObject(kept);
    await call(request, { name: 'other' });
    expect(seen[5].body).toHaveProperty(field);
  });

  test('is remembered although the next try meets a rate limit', async () => {
    const { call, seen } = await against((response, { body }) =>
      answers(...(body.tool_choice ? [400, error('No tool_choice here')] : [429, '']))(response),
    );
    await failureOf(call());
    await failureOf(call());
    expect(seen).toHaveLength(3);
  });

  test('ends when no form is left', async () => {
    const { call, seen } = await against(answers(400, error('max_tokens and max_completion_tokens are unsupported')));
    expect((await failureOf(call())).kind).toBe('misconfigured');
    expect(seen).toHaveLength(2);
  });
});
