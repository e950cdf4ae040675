import type { Dispatcher } from 'undici';
import type { Provider, Proxies } from '../contracts/config.ts';
import type { CallUsage, ModelRequest, PinnedModel, Reply } from '../contracts/model.ts';
import { fieldsOf } from '../contracts/protocol/fields.ts';
import { classify, isAboutForm, quote } from './classify.ts';
import { dialectOf } from './dialects.ts';
import { type Exchange, exchange } from './http/exchange.ts';
import { ServerError } from './http/faults.ts';
import { dispatcherFor } from './http/network.ts';
import { preambleHash } from './pacing/warmup.ts';
import { chat } from './transports/chat.ts';
import { withExtras } from './transports/extras.ts';
import { adapt, type Form, firstForm } from './transports/form.ts';
import { inJsonMode } from './transports/json-mode.ts';
import { messages } from './transports/messages.ts';
import { responses } from './transports/responses.ts';
import { parseToolCalls } from './transports/tool-calls.ts';
import type { Answer, Transport } from './transports/transport.ts';
import { isRealWindow, looksClipped, measureUsage } from './usage.ts';

const transports = { chat, responses, messages };

/** A stream wraps each token in some 300 bytes, so an honest answer stays far below the sum of these. */
const BASE_ANSWER_BYTES = 4 * 2 ** 20;
const ANSWER_BYTES_PER_TOKEN = 1024;

const COUNT_TIMEOUT_MS = 30_000;
/** Anthropic calls its count an estimate that may be a little off. */
const COUNT_MARGIN = 1.1;

/** The least that the Responses API takes. */
const TINY_OUTPUT_TOKENS = 16;
const ONE_WORD: ModelRequest = { system: 'Reply.', tools: [], messages: [{ role: 'user', text: 'Hello.' }] };
const NO_ANSWER: Answer = { text: '', calls: [], end: 'complete' };

interface Clipping {
  clipped: boolean;
  probeUsage?: CallUsage;
}

export interface Outgoing extends Pick<Exchange, 'signal' | 'onSent' | 'onHeaders'> {
  model: PinnedModel;
  request: ModelRequest;
  maxOutputTokens: number;
  onRefused(error: ServerError): void;
  /** The model has read the prompt and begun to answer. */
  onBegun(): void;
}

/** One provider's server: the connections to it, and the form of request that each of its models takes. */
export class Endpoint {
  private readonly dispatcher: Dispatcher;
  private readonly forms = new Map<string, Form>();
  /** Each model's answer to the shortest of prompts. */
  private readonly probes = new Map<string, Promise<Answer>>();

  constructor(
    private readonly provider: Provider,
    proxies: Proxies,
  ) {
    this.dispatcher = dispatcherFor(provider, proxies);
  }

  /** A request refused for its form costs nothing, and is sent again in another. No form is tried twice. */
  async call(call: Outgoing): Promise<Reply> {
    const { name } = call.model;
    const tried = new Set<string>();
    let form = this.formOf(name);
    for (;;) {
      tried.add(JSON.stringify(form));
      try {
        return await this.send(call, form);
      } catch (error) {
        if (error instanceof ServerError) call.onRefused(error);
        const next = error instanceof ServerError && error.http && isAboutForm(error) && adapt(form, error);
        if (!next || tried.has(JSON.stringify(next))) throw classify(error, this.provider, name);
        this.forms.set(name, { ...next, dropsReasoning: undefined });
        form = next;
      }
    }
  }

  private async send(call: Outgoing, form: Form): Promise<Reply> {
    const { model, request } = call;
    const shaped = form.toolMode === 'json' ? inJsonMode(request) : request;
    const answer = await this.ask({ ...call, request: shaped }, form);
    const native = answer.native && { native: { ...answer.native, origin: this.originOf(call, form) } };
    const { clipped, probeUsage } = await this.checkClipping(call, form, answer);
    const costUsd = dialectOf(this.provider).namesCost ? answer.costUsd : undefined;
    const usage = measureUsage({ ...answer, costUsd }, shaped, model.price);
    return {
      message: { role: 'assistant', ...parseToolCalls(answer, request.tools), ...native },
      end: clipped ? 'clipped' : answer.end,
      ...(answer.refusal && { refusal: quote(answer.refusal, this.provider) }),
      usage: probeUsage ? withProbe(usage, probeUsage) : usage,
    };
  }

  /** The most tokens that the request's input can take, by the provider's own count. Undefined if it gives none. */
  async count(model: PinnedModel, request: ModelRequest, signal: AbortSignal): Promise<number | undefined> {
    const form = this.formOf(model.name);
    const { counting } = transports[form.transport];
    if (!counting || !dialectOf(this.provider).countsTokens || form.toolMode === 'json') return undefined;
    const whole = this.bodyOf({ model, request, maxOutputTokens: model.maxOutputTokens }, form);
    const body = Object.fromEntries(Object.entries(whole).filter(([field]) => counting.fields.includes(field)));
    const options = {
      path: counting.path,
      body,
      maxBytes: BASE_ANSWER_BYTES,
      signal: AbortSignal.any([signal, AbortSignal.timeout(COUNT_TIMEOUT_MS)]),
    };
    for await (const answer of await this.exchange(form, options)) {
      const { input_tokens: tokens } = fieldsOf(answer);
      if (typeof tokens === 'number' && tokens > 0) return Math.ceil(tokens * COUNT_MARGIN);
    }
    return undefined;
  }

  private formOf(model: string): Form {
    return this.forms.get(model) ?? firstForm(this.provider, model);
  }

  private async ask(call: Outgoing, form: Form): Promise<Answer> {
    const { maxOutputTokens, signal, onSent, onHeaders } = call;
    const transport = transports[form.transport];
    const body = this.bodyOf(call, form);
    const maxBytes = BASE_ANSWER_BYTES + maxOutputTokens * ANSWER_BYTES_PER_TOKEN;
    const events = await this.exchange(form, { path: transport.path, body, maxBytes, signal, onSent, onHeaders });
    return readAnswer(transport, events, call.onBegun);
  }

  private async exchange(form: Form, options: Omit<Exchange, 'provider' | 'dispatcher'>) {
    const through = form.transport === 'messages' ? (await import('./http/anthropic.ts')).exchangeMessages : exchange;
    return through({ ...options, provider: this.provider, dispatcher: this.dispatcher });
  }

  private bodyOf(call: Pick<Outgoing, 'model' | 'request' | 'maxOutputTokens'>, form: Form): Record<string, unknown> {
    const { model, request, maxOutputTokens } = call;
    const written = transports[form.transport].write({
      ...wellFormed(request),
      model: model.name,
      maxOutputTokens,
      capField: form.capField,
      marksCache: form.marksCache,
      origin: form.dropsReasoning ? '' : this.originOf(call, form),
    });
    return withExtras(written, this.provider, model, form);
  }

  /** Claude's thinking is bound to the prompt and tools under which it was made, and is refused under others. */
  private originOf({ model, request }: Pick<Outgoing, 'model' | 'request'>, form: Form): string {
    const bound = form.transport === 'messages' ? `:${preambleHash(model, request).slice(0, 16)}` : '';
    return `${form.transport}:${this.provider.name}/${model.name}${bound}`;
  }

  /**
   * Long prompts cannot tell a server that cuts them from one that does not count: both give one figure for all. So a
   * tiny prompt is sent, once for each model or until it is answered. The call that sends it pays for it.
   */
  private async checkClipping(call: Outgoing, form: Form, { tokens }: Answer): Promise<Clipping> {
    const { mayClip } = dialectOf(this.provider);
    if (!tokens || !mayClip || !looksClipped(call.request, tokens.inputTokens)) return { clipped: false };
    if (isRealWindow(tokens.inputTokens)) return { clipped: true };

    const { name, price } = call.model;
    const known = this.probes.get(name);
    const tiny = { ...call, request: ONE_WORD, maxOutputTokens: TINY_OUTPUT_TOKENS, onSent() {}, onBegun() {} };
    const probe = known ?? this.ask(tiny, form);
    this.probes.set(name, probe);
    const answer = await probe.catch(() => {
      this.probes.delete(name);
      call.signal.throwIfAborted();
      return NO_ANSWER;
    });
    const clipped = answer.tokens?.inputTokens !== tokens.inputTokens;
    return {
      clipped,
      probeUsage: known ? undefined : measureUsage({ ...answer, costUsd: undefined }, ONE_WORD, price),
    };
  }
}

/** The sum stays within the call's worst case, since a prompt in doubt was counted at a fraction of its size. */
function withProbe(usage: CallUsage, probe: CallUsage): CallUsage {
  return {
    ...usage,
    inputTokens: usage.inputTokens + probe.inputTokens,
    outputTokens: usage.outputTokens + probe.outputTokens,
    costUsd: usage.costUsd === null ? null : usage.costUsd + (probe.costUsd ?? 0),
  };
}

/** Half of an emoji makes a request invalid JSON to most servers. */
function wellFormed<T extends ModelRequest>(request: T): T {
  const messages = request.messages.map((message) =>
    message.role === 'tool'
      ? { ...message, outputs: message.outputs.map((output) => output.toWellFormed()) }
      : { ...message, text: message.text.toWellFormed() },
  );
  return { ...request, system: request.system.toWellFormed(), messages };
}

/** Tells when the model's output begins, and marks an error that comes after it. */
async function readAnswer(transport: Transport, events: AsyncIterable<unknown>, onBegun: () => void): Promise<Answer> {
  let begun = false;
  async function* watched() {
    for await (const event of events) {
      if (!begun && transport.isOutput(fieldsOf(event))) {
        begun = true;
        onBegun();
      }
      yield event;
    }
  }
  return transport.read(watched()).catch((error) => {
    if (error instanceof ServerError) error.afterOutput = begun;
    throw error;
  });
}
