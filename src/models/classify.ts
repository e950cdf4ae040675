import type { Provider } from '../contracts/config.ts';
import type { FailureKind } from '../contracts/model.ts';
import { dialectOf } from './dialects.ts';
import { ModelFailure } from './failure.ts';
import { BadAnswer, ForeignAnswer, NetworkError, NoCredentials, ServerError } from './http/faults.ts';
import { durationMs } from './pacing/rate-headers.ts';

const MAX_QUOTE_CHARS = 400;
const MAX_RETRY_AFTER_MS = 3_600_000;

interface Cause {
  kind: FailureKind;
  /** Goes on from "The model server at ...". */
  what: string;
  next?: string;
}

const CHECK_ADDRESS = 'Check the address: most end in /v1.';

const causes = {
  key: { kind: 'misconfigured', what: 'refused the key' },
  model: {
    kind: 'misconfigured',
    what: 'does not know the model or the path',
    next: `Name a model that it has, with --model or MUSTER_MODEL. ${CHECK_ADDRESS}`,
  },
  moved: { kind: 'misconfigured', what: 'redirects elsewhere', next: 'Configure the address that it leads to.' },
  setting: { kind: 'misconfigured', what: 'refused a setting', next: 'Correct the provider in config.yaml.' },
  cap: { kind: 'misconfigured', what: 'refused the output cap', next: 'Lower maxOutputTokens in config.yaml.' },
  thinking: {
    kind: 'misconfigured',
    what: 'refused the budget for thinking',
    next: 'Set maxOutputTokens in config.yaml above it, and launch again.',
  },
  credit: { kind: 'no_credit', what: 'says that the credit or quota is used up', next: 'Add credit, then resume.' },
  busy: { kind: 'busy', what: 'is busy', next: 'If this lasts, lower --concurrency.' },
  overflow: {
    kind: 'overflow',
    what: 'found the request too long',
    next: "Set contextTokens in config.yaml to the model's real window.",
  },
  tooLarge: {
    kind: 'overflow',
    what: 'allows fewer tokens a minute than this one request has',
    next: 'Set contextTokens in config.yaml below that limit, or have the provider raise it.',
  },
  flex: {
    kind: 'misconfigured',
    what: 'has no flex tier for this model',
    next: 'Set `flex: false` for it in config.yaml, or use another model.',
  },
  price: {
    kind: 'misconfigured',
    what: 'does not serve the model at its listed price',
    next: 'Give a higher `price` in config.yaml, and launch again.',
  },
  flagged: {
    kind: 'flagged',
    what: 'flagged the request under its usage policy',
    next: 'More of these can get the account blocked. Ask the provider to allow security work, or use another model.',
  },
  rejected: { kind: 'rejected', what: 'refused the request' },
  flaky: { kind: 'flaky', what: 'failed', next: "If this lasts, look at the server's log or status page." },
} satisfies Record<string, Cause>;

const FILTERED = /^(content_filter|content_policy_violation|invalid_prompt)$/;

const byCode: [RegExp, Cause][] = [
  [
    /^(insufficient_quota|billing_\w+|insufficient_(balance|credits?)|credit_balance_exhausted|\w*(spend|usage)_limit\w*)$/,
    causes.credit,
  ],
  [/^(context_length_exceeded|exceed_context_size_error|string_above_max_length|request_too_large)$/, causes.overflow],
  [/^(invalid_api_key|authentication_error|unauthenticated)$/, causes.key],
  [/^(model_not_found|deploymentnotfound)$/, causes.model],
  [/^data_residency_mismatch$/, causes.setting],
  [FILTERED, causes.rejected],
  [/^(cyber|bio)_policy$/, causes.flagged],
  [/^(rate_limit_(exceeded|error)|too_many_requests|slow_down|throttlingexception|resource_exhausted)$/, causes.busy],
  [/^(overloaded_error|server_is_overloaded|(flex_|resource_)?unavailable|serviceunavailableexception)$/, causes.busy],
];

const byStatus: Record<number, Cause> = {
  401: causes.key,
  402: causes.credit,
  404: causes.model,
  405: causes.model,
  407: causes.setting,
  408: causes.flaky,
  409: causes.flaky,
  413: causes.overflow,
  429: causes.busy,
  529: causes.busy,
};

/** The last resort, for servers that give every error one code. */
const byText: [RegExp, Cause][] = [
  [/credit balance is too low|insufficient (balance|credits)|reached your specified .*usage limits/i, causes.credit],
  [
    /maximum (context|model|prompt) length|exceed.{0,40}context (size|length|window|limit)|context (size|length|window).{0,30}(exceeded|is only)/i,
    causes.overflow,
  ],
  [
    /(prompt|input) is too long|input token count.{0,30}exceeds|input tokens exceed|reduce the length/i,
    causes.overflow,
  ],
  [/api key (not valid|expired)|valid api key|invalid (x-)?api.key/i, causes.key],
  [/not a valid model|model not exist|(invalid|unknown) model|model\b.{0,100}(not found|not exist)/i, causes.model],
  [/on-demand throughput isn.t supported/i, causes.model],
  [/\b(is|are|currently) overloaded|experiencing high demand/i, causes.busy],
  [/flagged|moderation|guardrail|content (management )?policy/i, causes.rejected],
];

/** Anything that is not a fault of the server or the network is a bug, and comes back as it is. */
export function classify(error: unknown, provider: Provider, model: string): unknown {
  const fail = (cause: Cause, said: string, billed: boolean, retryAfterMs?: number) => {
    const quoted = quote(said, provider);
    const next = cause === causes.key ? keyAdvice(provider) : adviceFor(cause, provider);
    const sentence = `The model server at ${provider.baseUrl} (${model}) ${cause.what}${quoted && `: ${quoted}`}.`;
    return new ModelFailure(cause.kind, next ? `${sentence} ${next}` : sentence, { billed, retryAfterMs });
  };
  if (error instanceof ServerError) {
    const said = [error.http && `HTTP ${error.http.status}`, error.http?.headers.get('location'), error.message];
    const cause = causeOf(error);
    return fail(cause, said.filter(Boolean).join(' '), mayBeBilled(error, cause), retryAfterOf(error));
  }
  if (error instanceof NetworkError) return fail(networkCause(error), error.message, error.sent);
  if (error instanceof NoCredentials) {
    return fail({ kind: 'unreachable', what: 'needs credentials', next: keyAdvice(provider) }, error.message, false);
  }
  if (error instanceof BadAnswer) return fail({ ...causes.flaky, what: error.message }, '', true);
  if (error instanceof ForeignAnswer) {
    return fail({ kind: 'misconfigured', what: 'is not a model API', next: CHECK_ADDRESS }, error.message, true);
  }
  return error;
}

/** Whether the server objects to the form of the request, so that another form may do. */
export function isAboutForm(error: ServerError): boolean {
  const cause = causeOf(error);
  if (error.codes.some((code) => FILTERED.test(code))) return false;
  return [causes.rejected, causes.setting, causes.cap, causes.model, causes.flaky].some((each) => each === cause);
}

function causeOf({ status, codes, message, param, http }: ServerError): Cause {
  // OpenRouter holds back credit for the calls in flight, and says so with a time to wait.
  if (status === 402 && http?.headers.has('retry-after')) return causes.busy;
  if (isAboveLimit(message)) return causes.tooLarge;
  if (status === 400 && /service.tier/i.test(`${param} ${message}`)) return causes.flex;
  if (status === 404 && /max(imum)?.price/i.test(message)) return causes.price;
  const known =
    byCode.find(([pattern]) => codes.some((code) => pattern.test(code)))?.[1] ??
    byStatus[status ?? 0] ??
    byText.find(([pattern]) => pattern.test(message))?.[1];
  if (known) return known;
  if (status === undefined || status >= 500) return causes.flaky;
  if (status < 400) return causes.moved;
  if (status === 403) return causes.key;
  if (/budget_tokens/.test(message)) return causes.thinking;
  if (/max_(completion_|output_)?tokens/.test(`${param} ${message}`)) return causes.cap;
  const unknownField =
    /(unknown|unsupported|unrecognized) (parameter|value|request argument|name|field)|extra inputs are not permitted/i;
  return unknownField.test(message) ? causes.setting : causes.rejected;
}

/** OpenAI calls it a rate limit when one request alone is above the tokens allowed in a minute: waiting cannot help. */
export function isAboveLimit(message: string): boolean {
  return /^request too large/i.test(message);
}

/** A refusal is free unless output came first. A fault may have struck while the model thought in silence. */
function mayBeBilled({ status, afterOutput }: ServerError, cause: Cause): boolean {
  return afterOutput || (cause === causes.flaky && status !== 503);
}

function networkCause({ code, sent }: NetworkError): Cause {
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) {
    return { kind: 'flaky', what: 'went silent', next: 'If it is only slow, raise idleSeconds in config.yaml.' };
  }
  if (sent) return { ...causes.flaky, what: 'broke the connection' };
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    const next = 'For a private certificate authority, set caFile in config.yaml.';
    return { kind: 'misconfigured', what: 'has a certificate that is not trusted', next };
  }
  const next = 'Check that it is running, and check the address and any proxy.';
  return { kind: 'unreachable', what: 'cannot be reached', next };
}

function retryAfterOf({ http, message }: ServerError): number | undefined {
  const after = http?.headers.get('retry-after') ?? '';
  const waitMs = [
    Number.parseFloat(http?.headers.get('retry-after-ms') ?? ''),
    /^-?[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    waitNamedIn(message),
  ].find(Number.isFinite);
  return waitMs === undefined ? undefined : Math.min(Math.max(Math.ceil(waitMs), 0), MAX_RETRY_AFTER_MS);
}

/** As in "try again in 1m30.5s". NaN if the message names none. */
function waitNamedIn(message: string): number {
  const [, wait = ''] = /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|millis|s|m|h))+)/i.exec(message) ?? [];
  return durationMs(wait);
}

/** With /v1, Anthropic's address is that of its other endpoint, which caches nothing. */
function adviceFor({ next }: Cause, provider: Provider): string | undefined {
  return (provider.transport ?? dialectOf(provider).transport) === 'messages'
    ? next?.replace(CHECK_ADDRESS, 'Check the address.')
    : next;
}

function keyAdvice(provider: Provider): string {
  const { key, keyEnv } = provider;
  if (key) return `Check ${keyEnv}, and that it may use this model.`;
  return (
    dialectOf(provider).credentials ?? 'No key was sent: set OPENAI_API_KEY, or keyEnv for a provider in config.yaml.'
  );
}

/** Servers echo keys and headers, and their text ends up on terminals and in reports. */
export function quote(text: string, { key = '', headers = {} }: Provider): string {
  const headerWords = Object.values(headers).flatMap((value) => value.split(' '));
  const secrets = [key, ...headerWords.filter((word) => word.length >= 8)].filter((secret) => secret.length >= 4);
  const line = secrets
    .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ')
    .trim()
    .replace(/\.$/, '');
  return (line.length > MAX_QUOTE_CHARS ? `${line.slice(0, MAX_QUOTE_CHARS)}…` : line).toWellFormed();
}
