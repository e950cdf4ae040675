// Strict stand-ins for model providers. They are written from the providers' documents and import nothing from
// src/models, so that a mistake in the client is not repeated here.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { anthropic } from './anthropic.ts';
import { bedrock } from './bedrock.ts';
import { totalOf, USUAL_PRICE } from './bill.ts';
import { chat } from './chat.ts';
import { messages } from './messages.ts';
import { openai } from './openai.ts';
import { openrouter } from './openrouter.ts';
import { Provider } from './provider.ts';
import { responses } from './responses.ts';
import { vertex } from './vertex.ts';

const FORMATS = { chat, responses, messages };
const PLATFORMS = { anthropic, bedrock, vertex };

/**
 * Starts a server on loopback for the format `chat`, `responses` or `messages`.
 *
 * The script is as for `startScriptedModel`; `request.sent` is the body as it was sent. A reply's `usage` is ignored.
 * A reply may also have:
 * - `thinkingTokens`: billed as output and counted against the cap, unless the model does not think;
 * - `refuse`: rate_limit (with `retryAfterMs`), overloaded, credit, policy, flex_unavailable or server_error;
 * - `streamError`: the same inside a stream, after the reply's output if `afterOutput`.
 * Claude refuses for policy with a stop reason under HTTP 200, and has no flex tier.
 *
 * Options:
 * - `key`, `model` (a name or several): any is accepted if left out. Rules follow the name in the request.
 * - `contextTokens`; `price` { input, cachedInput, cacheWrite, output }; `latencyMs`.
 * - `tokensPerMinute`, `minuteMs`, and for Anthropic `outputTokensPerMinute`, by default a fifth.
 * - `platform`: bedrock or vertex. Bedrock takes `credentials` { accessKeyId, secretAccessKey, sessionToken, region }.
 * - `openrouter`, with `prices` (one for each endpoint) and `byok`.
 */
export async function startProvider(format, script, options = {}) {
  const host =
    format === 'messages' ? PLATFORMS[options.platform ?? 'anthropic'] : options.openrouter ? openrouter : openai;
  const settings = { ...options, minuteMs: options.minuteMs ?? 60_000, price: options.price ?? USUAL_PRICE };
  const provider = new Provider(FORMATS[format], host, script, settings);

  const server = createServer({ keepAliveTimeout: 60_000 }, async (incoming, response) => {
    const gone = new AbortController();
    response.on('close', () => response.writableEnded || gone.abort());
    const { method, url, headers } = incoming;
    try {
      const bytes = await buffer(incoming);
      await provider.answer({ method, path: url.split('?')[0], headers, bytes, signal: gone.signal }, response);
    } catch (error) {
      if (incoming.complete) provider.errors.push(error);
      response.destroy();
    }
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }), 'listening');

  const { requests, refusals, admitted, droppedThinking } = provider.record;
  return {
    /** Ends in /v1, except for Bedrock, whose paths have none. */
    url: `http://127.0.0.1:${server.address().port}${host.basePath ?? '/v1'}`,
    /** Those that reached the script. */
    requests,
    /** Each is { atMs, status, reason, message }. The status is 200 for one inside a stream. */
    refusals,
    /** The refusals for a request's form or key. */
    get invalid() {
      return refusals.filter(({ reason }) => reason === 'invalid' || reason === 'auth');
    },
    /** Each is { atMs, tokens }: what a call took of `tokensPerMinute`. Calls refused unbilled are left out. */
    admitted,
    /** Requests in which an earlier call came back without its thinking, in a way that the provider allows. */
    droppedThinking,
    bill: () => totalOf(provider.charges),
    /** Rejects with the script's first error. */
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      if (provider.errors.length > 0) throw provider.errors[0];
    },
  };
}
