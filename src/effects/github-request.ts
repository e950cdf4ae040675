import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UsageError } from '../contracts/errors.ts';

const TIMEOUT_MS = 30_000;
const MAX_TRIES = 4;
const MAX_WAIT_MS = 300_000;
/** What GitHub asks for when a rate limit names no time. It doubles with each try. */
const FIRST_WAIT_MS = 60_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

interface Request {
  method: string;
  url: string;
  body?: object;
  token: string;
}

interface Answer {
  status: number;
  headers: { get(name: string): string | null };
  text: string;
}

/** GitHub answered, and did nothing. */
export class GitHubRefusal extends UsageError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Waits out a short rate limit. Throws a UsageError only if GitHub did nothing. */
export async function askGitHub(request: Request, signal: AbortSignal): Promise<{ json: unknown; nextPage?: URL }> {
  for (let tries = 1; ; tries++) {
    const answer = await send(request);
    const { status, headers, text } = answer;
    if (status < 300) {
      const next = /<([^>]+)>; rel="next"/.exec(headers.get('link') ?? '')?.[1];
      return { json: JSON.parse(text), nextPage: next ? new URL(next, request.url) : undefined };
    }
    const message = `GitHub answered ${status} for ${new URL(request.url).pathname}: ${text.slice(0, 400)}`;
    // After an error of the server's own, the request may have been carried out all the same.
    if (status >= 500) throw new Error(message);
    const waitMs = rateLimitWaitMs(answer, tries);
    if (waitMs === undefined) throw new GitHubRefusal(message, status);
    if (waitMs > MAX_WAIT_MS || tries === MAX_TRIES) {
      throw new GitHubRefusal(`${message} Its rate limit lasts for another ${Math.ceil(waitMs / 1000)} s.`, status);
    }
    await sleep(waitMs, undefined, { signal });
  }
}

/** A 403 is also the answer to a token that lacks a permission, for which no wait helps. */
function rateLimitWaitMs({ status, headers, text }: Answer, tries: number): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const seconds = (name: string) => Number.parseInt(headers.get(name) ?? '', 10);
  if (seconds('retry-after') >= 0) return seconds('retry-after') * 1000;
  if (seconds('x-ratelimit-remaining') === 0 && seconds('x-ratelimit-reset') > 0) {
    return Math.max(1000, seconds('x-ratelimit-reset') * 1000 - Date.now());
  }
  return status === 429 || /rate limit/i.test(text) ? FIRST_WAIT_MS * 2 ** (tries - 1) : undefined;
}

/** A host that stops does not cut a request short, since its answer saves a look-up. */
async function send({ method, url, body, token }: Request): Promise<Answer> {
  const { Agent, EnvHttpProxyAgent, fetch } = await import('undici');
  const { hostname, origin } = new URL(url);
  const dispatcher = LOOPBACK.test(hostname) ? new Agent() : new EnvHttpProxyAgent();
  try {
    const response = await fetch(url, {
      method,
      body: body && JSON.stringify(body),
      headers: {
        accept: 'application/vnd.github+json',
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        'user-agent': 'muster',
        'x-github-api-version': '2022-11-28',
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
