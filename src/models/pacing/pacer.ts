import { sum } from '../../contracts/collections.ts';
import type { Message, ModelRequest, PinnedModel, Reply } from '../../contracts/model.ts';
import { estimateTokens } from '../../contracts/tokens.ts';
import { isAboveLimit } from '../classify.ts';
import type { Endpoint, Outgoing } from '../endpoint.ts';
import { ModelFailure } from '../failure.ts';
import type { ServerError } from '../http/faults.ts';
import type { Gate } from './gate.ts';
import { readingsIn } from './rate-headers.ts';
import { type Admission, RateLimits } from './rate-limits.ts';
import type { CapRange, ReplyCaps } from './reply-caps.ts';
import type { Warmup } from './warmup.ts';

/** Permission to make one call. */
export interface Turn {
  maxOutputTokens: number;
  /** Whether the provider would take a higher cap. */
  isLowered: boolean;
  /** Makes the call, with no retry. Throws a ModelFailure, or on an abort the signal's reason. */
  call(): Promise<Reply>;
  end(): void;
}

type Call = Pick<Outgoing, 'model' | 'request' | 'maxOutputTokens' | 'signal'>;

/** Decides when each call to one model may go, and with what cap. It learns both from the answers. */
export class Pacer {
  private readonly rateLimits = new RateLimits();

  constructor(
    readonly caps: ReplyCaps,
    private readonly gate: Gate,
    private readonly warmup: Warmup | undefined,
    private readonly endpointOf: (model: PinnedModel) => Endpoint,
  ) {}

  async admit(model: PinnedModel, request: ModelRequest, range: CapRange, signal: AbortSignal): Promise<Turn> {
    const { caps } = this;
    const input = inputTokensOf(request);
    let maxOutputTokens = 0;
    const costOf = () => {
      maxOutputTokens = caps.choose(model, input, range);
      // OpenAI counts the larger of input and cap, and Azure their sum. The next reading corrects either.
      return { requests: 1, tokens: input + maxOutputTokens, 'input-tokens': input, 'output-tokens': caps.mean };
    };
    const releaseSiblings = await this.warmup?.wait(model, request, signal);
    const leave = await this.gate.enter(signal);
    const admission = await this.rateLimits.take(costOf, signal).catch((error) => {
      leave();
      throw error;
    });
    return {
      maxOutputTokens,
      isLowered: maxOutputTokens < caps.highest(model, input),
      call: () => this.call({ model, request, maxOutputTokens, signal }, admission),
      end: () => {
        releaseSiblings?.();
        this.rateLimits.end(admission);
        leave();
      },
    };
  }

  private async call(call: Call, admission: Admission): Promise<Reply> {
    const { caps, rateLimits } = this;
    const { model, request, maxOutputTokens, signal } = call;
    signal.throwIfAborted();
    const endpoint = this.endpointOf(model);
    let refusal: ServerError | undefined;
    const send = (onSent: () => void) =>
      endpoint.call({
        ...call,
        onSent() {
          admission.sentAtMs = Date.now();
          onSent();
        },
        onHeaders(headers) {
          const readings = readingsIn(headers);
          caps.limit = readings.find(({ measure }) => measure === 'tokens')?.limit ?? caps.limit;
          rateLimits.read(admission, readings);
        },
        onRefused(error) {
          refusal = error;
          caps.noteRefusal(error);
        },
        onBegun: () => this.warmup?.warmed(model, request),
      });
    const isExplained = () => refusal?.status === 429 && readingsIn(refusal.http?.headers ?? new Headers()).length > 0;
    try {
      const reply = await this.gate.watch(send, isExplained);
      // A reply that was cut off was on its way to being longer.
      caps.noteReply(reply.usage.outputTokens * (reply.end === 'length' ? 2 : 1));
      return reply;
    } catch (error) {
      const limit = refusal && inputLimitBelow(refusal, inputTokensOf(request));
      if (limit) {
        const message = `The rate limit of ${model.name}, ${limit} input tokens a minute, is below this one request. Set contextTokens in config.yaml below that limit, or have the provider raise it.`;
        throw new ModelFailure('overflow', message, { billed: false });
      }
      const isCapTooHigh =
        isAboveLimit(refusal?.message ?? '') && caps.highest(model, inputTokensOf(request)) < maxOutputTokens;
      if (!isCapTooHigh) throw error;
      const message = `The rate limit of ${model.name}, ${caps.limit} tokens a minute, needs a lower cap on its replies.`;
      throw new ModelFailure('busy', message, { billed: false });
    }
  }
}

/** A request that is refused although its limit has all but refilled will never fit. */
function inputLimitBelow({ status, http }: ServerError, inputTokens: number): number | undefined {
  const reading = status === 429 && http && readingsIn(http.headers).find(({ measure }) => measure === 'input-tokens');
  return reading && reading.limit < inputTokens && reading.remaining >= 0.9 * reading.limit ? reading.limit : undefined;
}

function inputTokensOf({ system, tools, messages }: ModelRequest): number {
  return estimateTokens(system.length + JSON.stringify(tools).length + sum(messages, lengthOf));
}

function lengthOf(message: Message): number {
  if (message.role === 'tool') return sum(message.outputs, ({ length }) => length);
  return message.text.length + (message.role === 'user' ? 0 : sum(message.calls, (call) => call.arguments.length));
}
