import type { z } from 'zod';
import { messageOf } from '../../contracts/errors.ts';
import { parseJson } from '../../contracts/json.ts';
import { ForgeRefusal, RateLimited } from './errors.ts';
import { Pace, type WriteLimits } from './pace.ts';

const TIMEOUT_MS = 30_000;
const MAX_TRIES = 4;
const MAX_PAGES = 30;
const MAX_ANSWER_BYTES = 32 * 1024 ** 2;
/** What GitHub asks for when a rate limit names no time. It doubles with each try. */
const FIRST_WAIT_MS = 60_000;
/** A forge that names a later time is asked again after this long. */
const LONGEST_WAIT_MS = 3_900_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface ApiSettings {
  /** The forge's name, for messages. */
  label: string;
  address: string;
  token: string;
  headers?: Record<string, string>;
  writes: WriteLimits;
  /** For how long a request waits for a rate limit to lift. */
  patienceMs: number;
  signal: AbortSignal;
}

interface Answer {
  status: number;
  headers: { get(name: string): string | null };
  text: string;
}

/** A forge's REST API. Paths start with a slash. Throws a UsageError only if the forge did nothing. */
export class Api {
  private readonly pace: Pace;

  constructor(private readonly settings: ApiSettings) {
    this.pace = Pace.of(settings.address, settings.label, settings.writes);
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return this.parse(await this.text(path), schema);
  }

  async text(path: string): Promise<string> {
    return (await this.ask('GET', this.settings.address + path)).text;
  }

  async write<T>(method: 'POST' | 'PATCH' | 'PUT', path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    return this.parse((await this.ask(method, this.settings.address + path, body)).text, schema);
  }

  /** Every item of a list. GitHub refuses high page numbers, so the forge's own links are followed. */
  async *each<T>(path: string, page: z.ZodType<T[]>): AsyncGenerator<T> {
    const { address } = this.settings;
    let url = address + path;
    for (let count = 1; count <= MAX_PAGES; count++) {
      const { text, headers } = await this.ask('GET', url);
      yield* this.parse(text, page);
      const next = /<([^>]+)>; rel="next"/.exec(headers.get('link') ?? '')?.[1];
      if (!next) return;
      // The token goes to the approved address only, whatever the server calls itself.
      const { pathname, search } = new URL(next, url);
      url = new URL(address).origin + pathname + search;
    }
    throw new Error(`there are more than ${MAX_PAGES} pages to look through`);
  }

  async all<T>(path: string, page: z.ZodType<T[]>): Promise<T[]> {
    const items: T[] = [];
    for await (const item of this.each(path, page)) items.push(item);
    return items;
  }

  private parse<T>(text: string, schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(parseJson(text));
    if (parsed.success) return parsed.data;
    throw new Error(`The answer from ${this.settings.address} is not one of ${this.settings.label}.`);
  }

  private async ask(method: string, url: string, body?: object): Promise<Answer> {
    const { label, token, patienceMs, signal } = this.settings;
    const patience = { untilMs: Date.now() + patienceMs, signal };
    for (let tries = 1; tries <= MAX_TRIES; tries++) {
      const send = async () => {
        const answer = await this.send(method, url, body);
        const waitMs = rateLimitWaitMs(answer, tries);
        if (waitMs === undefined) return answer;
        this.pace.holdUntil(Date.now() + Math.min(waitMs, LONGEST_WAIT_MS));
        return undefined;
      };
      const answer = await (body ? this.pace.write(send, patience) : this.pace.read(send, patience));
      if (!answer) continue;
      const { status, text } = answer;
      if (status < 300) return answer;
      const said = text.replaceAll(token, 'TOKEN').slice(0, 400).trim();
      const message = `${label} answered ${status} for ${new URL(url).pathname}: ${said}`;
      // After an error of the server's own, the request may have been carried out all the same.
      throw status >= 500 ? new Error(message) : new ForgeRefusal(message, status);
    }
    throw new RateLimited(label, Date.now() + FIRST_WAIT_MS);
  }

  /** A host that stops does not cut a request short, since its answer saves a look-up. */
  private async send(method: string, url: string, body?: object): Promise<Answer> {
    const { Agent, EnvHttpProxyAgent, fetch } = await import('undici');
    const { hostname, origin } = new URL(url);
    const options = { maxResponseSize: MAX_ANSWER_BYTES };
    const dispatcher = LOOPBACK.test(hostname) ? new Agent(options) : new EnvHttpProxyAgent(options);
    try {
      const response = await fetch(url, {
        method,
        body: body && JSON.stringify(body),
        headers: {
          accept: 'application/json',
          // Of the headers that forges take a token in, only this is dropped on a redirect to another host.
          authorization: `Bearer ${this.settings.token}`,
          'content-type': 'application/json',
          'user-agent': 'muster',
          ...this.settings.headers,
        },
        dispatcher,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      // A failed fetch says why only in its cause.
      throw new Error(`No answer came from ${origin}: ${messageOf(Object(error).cause ?? error)}`);
    } finally {
      await dispatcher.destroy();
    }
  }
}

/** A 403 is also the answer to a token that lacks a permission, for which no wait helps. */
function rateLimitWaitMs({ status, headers, text }: Answer, tries: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const seconds = (name: string) => Number.parseInt(headers.get(name) ?? headers.get(`x-${name}`) ?? '', 10);
  if (seconds('retry-after') >= 0) return seconds('retry-after') * 1000;
  if (seconds('ratelimit-remaining') === 0 && seconds('ratelimit-reset') > 0) {
    return Math.max(1000, seconds('ratelimit-reset') * 1000 - Date.now());
  }
  return status === 429 || /rate limit/i.test(text) ? FIRST_WAIT_MS * 2 ** (tries - 1) : undefined;
}
