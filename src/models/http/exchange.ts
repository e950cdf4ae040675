import { text as textOf } from 'node:stream/consumers';
import OpenAI, { APIError } from 'openai';
import { Stream } from 'openai/streaming';
import { type Dispatcher, request } from 'undici';
import type { Provider } from '../../contracts/config.ts';
import { parseJson } from '../../contracts/json.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { BadAnswer, ForeignAnswer, NetworkError, ServerError } from './faults.ts';

// The dispatcher's idle timer does the timing: a long answer that keeps coming is no fault.
export const NEVER_MS = 2 ** 31 - 1;

export interface Exchange {
  provider: Provider;
  dispatcher: Dispatcher;
  path: string;
  /** Absent for a GET. */
  body?: Record<string, unknown>;
  maxBytes: number;
  signal: AbortSignal;
  /** The connection is open and the request is leaving. */
  onSent?: () => void;
  onHeaders?: (headers: Headers) => void;
}

/** A request as an SDK has built it. */
interface Built {
  method: string;
  headers: Headers;
  body?: unknown;
}

const clients = new WeakMap<Provider, OpenAI>();

/**
 * Makes one request. Yields the events of a streamed answer, or the one document of a plain one. The SDK builds the
 * request and reads the stream. It does not send it, since its errors drop the details by which failures are told apart.
 */
export async function* exchange(options: Exchange): AsyncGenerator<unknown> {
  const { provider, path, body, signal } = options;
  const client = clients.get(provider) ?? clientFor(provider);
  clients.set(provider, client);
  try {
    const method = body ? 'post' : 'get';
    const { url, req } = await client.buildRequest({ method, path, body });
    const { headers, chunks } = await send(url, { ...req, method }, options);
    if (headers.get('content-type')?.includes('text/event-stream')) yield* readEvents(chunks, client);
    else yield* readPlain(await textOf(chunks), client);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof APIError) throw new ServerError({ error: error.error });
    throw error instanceof SyntaxError ? new BadAnswer('sent an answer that is not valid JSON') : error;
  }
  // The SDK's iterator ends quietly on an abort.
  signal.throwIfAborted();
}

/** The SDK only iterates over a response's body, and making a web stream of it would cost more than reading it. */
function readEvents(chunks: AsyncIterable<Buffer>, client: OpenAI): AsyncIterable<unknown> {
  const response = Object.defineProperty(new Response(), 'body', { value: chunks });
  return Stream.fromSSEResponse(response, new AbortController(), client);
}

async function* readPlain(text: string, client: OpenAI): AsyncGenerator<unknown> {
  if (/^\s*(data|event)?:/.test(text)) {
    yield* Stream.fromSSEResponse(new Response(text), new AbortController(), client);
    return;
  }
  if (/^\s*[^\s[{]/.test(text)) throw new ForeignAnswer(text.slice(0, 4000));
  const document: unknown = JSON.parse(text);
  const { error, object } = fieldsOf(Array.isArray(document) ? document[0] : document);
  if (error || object === 'error') throw new ServerError(document);
  yield document;
}

/** Every option that the SDK would take from the environment is given, so that nothing of OpenAI's goes elsewhere. */
function clientFor({ baseUrl, key, headers }: Provider): OpenAI {
  const url = new URL(baseUrl);
  return new OpenAI({
    baseURL: url.origin + url.pathname,
    defaultQuery: Object.fromEntries(url.searchParams),
    apiKey: key ?? 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: {
      ...noHeadersFrom('OPENAI_CUSTOM_HEADERS'),
      authorization: key ? `Bearer ${key}` : null,
      ...headers,
    },
    timeout: NEVER_MS,
    logLevel: 'off',
  });
}

/** An SDK adds the headers in its variable to every request, and only a null takes one out again. */
export function noHeadersFrom(variable: string): Record<string, null> {
  const lines = (process.env[variable] ?? '').split('\n').filter((line) => line.includes(':'));
  return Object.fromEntries(lines.map((line) => [line.slice(0, line.indexOf(':')).trim(), null]));
}

/** Gives the headers and the body of an answer that begins well. Throws a ServerError for any other. */
export async function send(
  url: string,
  built: Built,
  options: Exchange,
): Promise<{ headers: Headers; chunks: ReturnType<typeof bounded> }> {
  const response = await transmit(url, built, options);
  const status = response.statusCode;
  const headers = new Headers(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
  options.onHeaders?.(headers);
  const chunks = bounded(response.body, options.maxBytes);
  if (status < 300) return { headers, chunks };
  // The status says enough even if the body never arrives.
  const said = await textOf(chunks).catch(() => '');
  throw new ServerError(parseJson(said) ?? said, { status, headers });
}

function transmit(url: string, req: Built, { dispatcher, signal, onSent }: Exchange): Promise<Dispatcher.ResponseData> {
  let sent = false;
  const watched = dispatcher.compose((dispatch) => (dispatched, handler) => {
    const start = handler.onRequestStart?.bind(handler);
    handler.onRequestStart = (controller, context) => {
      sent = true;
      onSent?.();
      start?.(controller, context);
    };
    return dispatch(dispatched, handler);
  });
  return request(url, {
    dispatcher: watched,
    method: req.method.toUpperCase(),
    headers: Object.fromEntries(req.headers),
    body: typeof req.body === 'string' ? Buffer.from(req.body) : undefined,
    signal,
  }).catch((error) => {
    throw new NetworkError(error, sent);
  });
}

async function* bounded(body: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    for await (const chunk of body) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new BadAnswer(`sent more than ${Math.round(maxBytes / 2 ** 20)} MiB in one answer`);
      yield chunk;
    }
  } catch (error) {
    throw error instanceof BadAnswer ? error : new NetworkError(error, true);
  }
}
