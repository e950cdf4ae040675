// Anthropic's SDKs sign and address a request, and decode its stream. Muster sends it, as it does every other.

import Anthropic, { APIError, type BaseAnthropic } from '@anthropic-ai/sdk';
import type { Provider } from '../../contracts/config.ts';
import { messageOf } from '../../contracts/errors.ts';
import { dialectOf } from '../dialects.ts';
import { type Exchange, NEVER_MS, noHeadersFrom, send } from './exchange.ts';
import { BadAnswer, ForeignAnswer, NetworkError, NoCredentials, ServerError } from './faults.ts';

/** Rides on a request's `fetchOptions`, through the SDK to the function that sends it. */
interface Attempt {
  options: Exchange;
  hasLeft: boolean;
  /** The SDK would wrap it, or drop it. */
  fault?: unknown;
}

const clients = new WeakMap<Provider, Promise<BaseAnthropic>>();

/** Makes one request to the Messages API, on any platform, and yields its answer's events or document. */
export async function* exchangeMessages(options: Exchange): AsyncGenerator<unknown> {
  const { provider, path, body, signal } = options;
  const attempt: Attempt = { options, hasLeft: false };
  try {
    const client = clients.get(provider) ?? clientFor(provider);
    clients.set(provider, client);
    const fetchOptions: object = { attempt };
    const stream = body?.stream === true;
    const answer = await (await client).post<AsyncIterable<unknown>>(path, { body, stream, signal, fetchOptions });
    yield* stream ? answer : [answer];
  } catch (error) {
    signal.throwIfAborted();
    // The next call looks for credentials anew.
    if (!attempt.hasLeft) clients.delete(provider);
    throw attempt.fault ?? faultOf(error, attempt);
  }
  // The SDK's iterator ends quietly on an abort.
  signal.throwIfAborted();
}

function faultOf(error: unknown, { hasLeft }: Attempt): Error {
  if (!hasLeft) return new NoCredentials(messageOf((error instanceof Error && error.cause) || error));
  if (error instanceof NetworkError || error instanceof BadAnswer) return error;
  return error instanceof APIError ? new ServerError(error.error) : new BadAnswer('sent a stream that cannot be read');
}

/** The versions are those that every model and gateway takes. The SDK's own is refused by Bedrock's older models. */
async function clientFor(provider: Provider): Promise<BaseAnthropic> {
  const { baseUrl, key, headers } = provider;
  const root = baseUrl.replace(/\/v1$/, '');
  const common = (version: string, auth = {}) =>
    ({
      baseURL: root,
      defaultHeaders: {
        ...noHeadersFrom('ANTHROPIC_CUSTOM_HEADERS'),
        'anthropic-version': version,
        ...auth,
        ...headers,
      },
      fetch: sendForSdk,
      maxRetries: 0,
      timeout: NEVER_MS,
      streamIdleTimeout: null,
      openTelemetry: false,
      logLevel: 'off',
    }) as const;
  const { env } = process;
  const { hostname } = new URL(baseUrl);
  const { name } = dialectOf(provider);
  if (name === 'bedrock') {
    const { AnthropicBedrock } = await import('@anthropic-ai/bedrock-sdk');
    const awsRegion = /\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(hostname)?.[1];
    return new AnthropicBedrock({ ...common('bedrock-2023-05-31'), awsRegion, apiKey: key });
  }
  if (name === 'vertex') {
    const { AnthropicVertex } = await import('@anthropic-ai/vertex-sdk');
    const named = /^(?:([\w-]+)-)?aiplatform\.(?:(\w+)\.rep\.)?/.exec(hostname);
    const region = named ? named[1] || named[2] : env.CLOUD_ML_REGION;
    return new AnthropicVertex({
      ...common('vertex-2023-10-16'),
      baseURL: `${root}/v1`,
      region: region || 'global',
      projectId: env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT || null,
    });
  }
  // A key is always given, or the SDK would look for another in the environment and the home folder.
  const auth = { authorization: null, 'x-api-key': key ?? null };
  return new Anthropic({ ...common('2023-06-01', auth), apiKey: key ?? 'none' });
}

async function sendForSdk(url: unknown, init?: RequestInit): Promise<Response> {
  const { attempt, method = 'POST', headers: sent, body } = init as RequestInit & { attempt: Attempt };
  attempt.hasLeft = true;
  try {
    const { headers, chunks } = await send(String(url), { method, headers: new Headers(sent), body }, attempt.options);
    const type = headers.get('content-type') ?? 'no type';
    if (!attempt.options.body?.stream || /event-?stream/.test(type)) return new Response(chunks, { headers });
    await chunks.next();
    await chunks.return(undefined);
    throw new ForeignAnswer(`it sent ${type} for a stream of the Messages API`);
  } catch (error) {
    attempt.fault = error;
    throw error;
  }
}
