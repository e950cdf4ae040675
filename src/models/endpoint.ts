import type { Dispatcher } from 'undici';
import type { Provider, Proxies } from '../contracts/config.ts';
import type { CallUsage, ModelRequest, PinnedModel, Reply } from '../contracts/model.ts';
import { fieldsOf } from '../contracts/protocol.ts';
import { chat } from './chat.ts';
import { classify, isAboutForm } from './classify.ts';
import { adapt, dialectOf, type Form, firstForm } from './dialects.ts';
import { exchange } from './exchange.ts';
import { ServerError } from './faults.ts';
import { inJsonMode } from './json-mode.ts';
import { dispatcherFor } from './network.ts';
import { settingsOf } from './providers.ts';
import { responses } from './responses.ts';
import { parseToolCalls } from './tool-calls.ts';
import type { Answer } from './transport.ts';
import { isRealWindow, looksClipped, measureUsage } from './usage.ts';

const transports = { chat, responses };

/** A stream wraps each token in some 300 bytes, so an honest answer stays far below the sum of these. */
const BASE_ANSWER_BYTES = 4 * 2 ** 20;
const ANSWER_BYTES_PER_TOKEN = 1024;

/** The least that the Responses API takes. */
const TINY_OUTPUT_TOKENS = 16;
const ONE_WORD: ModelRequest = { system: 'Reply.', tools: [], messages: [{ role: 'user', text: 'Hello.' }] };
const NO_ANSWER: Answer = { text: '', calls: [], end: 'complete' };

interface Clipping {
  clipped: boolean;
  probeUsage?: CallUsage;
}

interface Outgoing {
  model: PinnedModel;
  request: ModelRequest;
  maxOutputTokens: number;
  signal: AbortSignal;
  onSent(): void;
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
    let form = this.forms.get(name) ?? firstForm(dialectOf(this.provider.baseUrl), settingsOf(this.provider, name));
    for (;;) {
      tried.add(JSON.stringify(form));
      try {
        return await this.send(call, form);
      } catch (error) {
        const next = error instanceof ServerError && error.http && isAboutForm(error) && adapt(form, error);
        if (!next || tried.has(JSON.stringify(next))) throw classify(error, this.provider, name);
        this.forms.set(name, next);
        form = next;
      }
    }
  }

  private async send(call: Outgoing, form: Form): Promise<Reply> {
    const { model, request } = call;
    const shaped = form.toolMode === 'json' ? inJsonMode(request) : request;
    const answer = await this.ask({ ...call, request: shaped }, form);
    const native = answer.native && { native: { ...answer.native, origin: this.originOf(model, form) } };
    const { clipped, probeUsage } = await this.checkClipping(call, form, answer);
    const usage = measureUsage(answer, shaped, model.price);
    return {
      message: { role: 'assistant', ...parseToolCalls(answer, request.tools), ...native },
      end: clipped ? 'clipped' : answer.end,
      usage: probeUsage ? withProbe(usage, probeUsage) : usage,
    };
  }

  private async ask(call: Outgoing, form: Form): Promise<Answer> {
    const { provider, dispatcher } = this;
    const { model, request, maxOutputTokens, signal, onSent } = call;
    const transport = transports[form.transport];
    const written = transport.write({
      ...wellFormed(request),
      model: model.name,
      maxOutputTokens,
      capField: form.capField,
      origin: this.originOf(model, form),
    });
    const body = withExtras(written, settingsOf(provider, model.name).extraBody, form.omitted);
    const maxBytes = BASE_ANSWER_BYTES + maxOutputTokens * ANSWER_BYTES_PER_TOKEN;

    const events = exchange({ provider, dispatcher, path: transport.path, body, maxBytes, signal, onSent });
    return transport.read(noticeBeginning(events, call.onBegun));
  }

  private originOf(model: PinnedModel, form: Form): string {
    return `${form.transport}:${this.provider.name}/${model.name}`;
  }

  /**
   * Long prompts cannot tell a server that cuts them from one that does not count: both give one figure for all. So a
   * tiny prompt is sent, once for each model or until it is answered. The call that sends it pays for it.
   */
  private async checkClipping(call: Outgoing, form: Form, { tokens }: Answer): Promise<Clipping> {
    const { mayClip } = dialectOf(this.provider.baseUrl);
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
    return { clipped, probeUsage: known ? undefined : measureUsage(answer, ONE_WORD, price) };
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

/** The budget and the transport rest on these, so `extraBody` cannot change them. */
const OWN_FIELDS = /^(model|messages|input|instructions|tools|n|max_(completion_|output_)?tokens)$/;

function withExtras(body: Record<string, unknown>, extras: Record<string, unknown> = {}, omitted: string[]) {
  const allowed = Object.entries(extras).filter(([field]) => !OWN_FIELDS.test(field));
  const fields = [...Object.entries(body), ...allowed];
  return Object.fromEntries(fields.filter(([field]) => !omitted.includes(field)));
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

async function* noticeBeginning(events: AsyncIterable<unknown>, onBegun: () => void): AsyncGenerator<unknown> {
  let begun = false;
  for await (const event of events) {
    // Responses opens with events that only acknowledge the request.
    if (!begun && !/^response\.(created|queued|in_progress)$/.test(String(fieldsOf(event).type))) {
      begun = true;
      onBegun();
    }
    yield event;
  }
}
