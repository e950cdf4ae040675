// The course of one request: who sent it, its form, the window, the cache, the limit, the script, the bill, the reply.

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { SeenRequest } from '../../../src/testing/seen-request.ts';
import { usdOf } from './bill.ts';
import { PromptCache } from './cache.ts';
import { jsonOf } from './http.ts';
import { noLimit } from './limits.ts';
import { outputOf } from './output.ts';
import { invalidIf, Refusal } from './refusal.ts';

/** The routes that count a request's input, with the fields that the SDKs' types give each. */
const COUNTING = {
  '/v1/responses/input_tokens': {
    fields: /^(model|input|instructions|tools|tool_choice|parallel_tool_calls|reasoning|text|truncation)$/,
  },
  '/v1/messages/count_tokens': {
    fields: /^(model|messages|system|tools|tool_choice|thinking|output_config|cache_control)$/,
    required: { max_tokens: 1 },
  },
};

export class Provider {
  record = { requests: [], refusals: [], admitted: [], droppedThinking: [] };
  charges = [];
  errors = [];
  #cache = new PromptCache();
  #limit;

  constructor(
    readonly format,
    readonly host,
    readonly script,
    readonly options,
  ) {
    this.#limit = options.tokensPerMinute ? host.limit(options) : noLimit;
  }

  async answer(sent, response) {
    try {
      this.host.authenticate(sent, this.options);
      const listing = sent.method === 'GET' && this.host.describe && /^\/v1\/models(?:\/(.+))?$/.exec(sent.path);
      if (listing) this.#sendJson(response, { body: this.#models(listing[1]) });
      else if (COUNTING[sent.path]) this.#sendJson(response, { body: this.#count(sent) });
      else await this.#serve(this.#read(sent), sent, response);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const refused = this.host.error(error);
      this.#note(error, refused.status, refused.body);
      this.#sendJson(response, refused);
    }
  }

  #models(id) {
    const describe = (name) => this.host.describe(name, this.options);
    if (!id) return { object: 'list', data: [this.options.model ?? []].flat().map(describe), has_more: false };
    this.#checkModel(decodeURIComponent(id));
    return describe(decodeURIComponent(id));
  }

  #count(sent) {
    const { fields, required } = COUNTING[sent.path];
    const body = jsonOf(sent);
    for (const field of Object.keys(body)) invalidIf(!fields.test(field), `Unknown parameter: '${field}'.`);
    const bytes = Buffer.from(JSON.stringify({ ...body, ...required }));
    return { input_tokens: this.#read({ ...sent, path: sent.path.replace(/\/\w+$/, ''), bytes }).inputTokens };
  }

  #checkModel(name) {
    if (![this.options.model ?? name].flat().includes(name))
      throw new Refusal('not_found', `The model \`${name}\` does not exist or you do not have access to it.`, {
        code: 'model_not_found',
      });
  }

  /** The call, with the `room` that its cap and the window leave for output. */
  #read(sent) {
    const call = this.host.read(sent, this.format, this.options);
    this.#checkModel(call.model);
    const inputTokens = call.blocks.reduce((sum, { tokens }) => sum + tokens, 0);
    const contextTokens = this.options.contextTokens ?? call.rules.contextTokens;
    const overflow = this.format.overflow({ ...call, inputTokens }, contextTokens);
    if (overflow) throw overflow;
    return {
      ...call,
      inputTokens,
      room: Math.min(call.cap ?? call.rules.maxOutputTokens, contextTokens - inputTokens),
    };
  }

  async #serve(call, sent, response) {
    const { format, options, record } = this;
    const { commit, ...cached } = this.#cache.lookUp(call.caching);
    const { tokens, settle } = this.#limit.admit(call, cached);
    const admission = { atMs: Date.now(), tokens };
    record.admitted.push(admission);
    const giveBack = () => {
      settle();
      record.admitted.splice(record.admitted.indexOf(admission), 1);
    };

    const bytes = format.asChat ? Buffer.from(JSON.stringify(format.asChat(call))) : sent.bytes;
    const request = new SeenRequest(format.transport, bytes, sent.headers, sent.signal);
    Object.defineProperty(request, 'sent', { get: () => JSON.parse(sent.bytes) });
    record.requests.push(request);
    if (call.droppedThinking) record.droppedThinking.push(request);
    const reply = await this.#ask(request);
    if (options.latencyMs) await sleep(options.latencyMs);

    if (reply.status) {
      giveBack();
      record.refusals.push({
        atMs: Date.now(),
        status: reply.status,
        reason: 'scripted',
        message: JSON.stringify(reply.body),
      });
      return this.#sendJson(response, { body: { error: { message: 'A scripted fault' } }, ...reply });
    }
    const reason = reply.refuse ?? reply.streamError;
    const retryAfterMs = reason === 'rate_limit' ? (reply.retryAfterMs ?? Math.ceil(options.minuteMs / 60)) : undefined;
    const refusal = reason && new Refusal(reason, '', { retryAfterMs });
    const stops = reason === 'policy' && format.policyIsStopReason;
    if (refusal && !stops && (reply.refuse || !call.stream)) {
      giveBack();
      throw refusal;
    }

    // A refusal is billed only if output came first (assumed). That output must be seen, so there is always some.
    const billed = !refusal || Boolean(reply.streamError && reply.afterOutput);
    const said = !billed
      ? { thinkingTokens: 0 }
      : refusal && !reply.calls
        ? { text: 'To begin with', ...reply }
        : reply;
    const output = outputOf(stops ? { ...said, finish: 'content_filter' } : said, call, request);
    const usage = this.#usageOf(call, cached, output);
    if (billed) {
      commit();
      admission.tokens = settle(usage);
      this.charges.push(usage);
      request.usage = usage;
    } else giveBack();
    if (stops) this.#note(refusal, 200, 'stop_reason: refusal');

    if (call.stream)
      return this.#sendStream(response, format.stream(call, output, usage), !stops && refusal, reply.cut);
    if (reply.cut)
      return response.writeHead(200, { 'content-type': 'application/json' }).write('{', () => response.destroy());
    return this.#sendJson(response, { body: format.whole(call, output, usage) });
  }

  async #ask(request) {
    try {
      return await this.script(request);
    } catch (error) {
      // As with the scripted model, a script may end by its signal, and need not know of surveys.
      if (!(request.signal.aborted && error?.name === 'AbortError') && !request.isSurvey) this.errors.push(error);
      return { status: 400, body: { error: { code: 'invalid_prompt', message: `The script threw: ${error}` } } };
    }
  }

  #usageOf({ inputTokens, price = this.options.price, flex }, cached, { outputTokens, thinkingTokens }) {
    const usage = { inputTokens, ...cached, outputTokens, thinkingTokens };
    const usd = usdOf(usage, price, flex);
    return { ...usage, usd, ...this.host.charge?.(usd, this.options) };
  }

  #note({ reason, message }, status, body) {
    this.record.refusals.push({ atMs: Date.now(), status, reason, message: message || JSON.stringify(body) });
  }

  #sendJson(response, { status = 200, headers, body }) {
    response.writeHead(status, { 'content-type': 'application/json', ...this.#limit.headers(), ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }

  async #sendStream(response, { opening, content, closing, failure }, refusal, cut) {
    const { host, format } = this;
    let ending = cut ? [] : closing;
    if (refusal) {
      const { body } = (host.streamError ?? host.error)(refusal);
      this.#note(refusal, 200, body);
      ending = failure(body);
    }
    response.writeHead(200, { 'content-type': host.streamType, ...this.#limit.headers() });
    const events = [...opening, ...content, ...ending].map((event, sequence_number) =>
      Buffer.from(host.frame(format.numbersEvents ? { ...event, sequence_number } : event)),
    );
    // Pieces end anywhere, even inside a character, as they do on a network.
    const bytes = Buffer.concat(events);
    const size = Math.ceil(bytes.length / 7);
    for (let at = 0; at < bytes.length && !response.destroyed; at += size) {
      response.write(bytes.subarray(at, at + size));
      await nextTurn();
    }
    if (cut) response.destroy();
    else response.end();
  }
}
