import { z } from 'zod';
import { BadAnswer } from '../http/faults.ts';
import { writeMessagesRequest } from './messages-request.ts';
import { type Answer, parseEvent, type TokenCounts, type Transport, unfinished } from './transport.ts';

export const messages: Transport = {
  path: '/v1/messages',
  counting: {
    path: '/v1/messages/count_tokens',
    fields: ['model', 'system', 'messages', 'tools', 'tool_choice', 'thinking', 'output_config'],
  },
  write: writeMessagesRequest,
  read,
  isOutput: ({ type }) => type === 'content_block_start',
};

const Count = z.int().min(0).nullish().catch(undefined);
const Text = z.string().nullish();

const Usage = z.object({
  input_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  output_tokens: Count,
});
type Usage = z.infer<typeof Usage>;

/** The fields that deltas add to. */
const Pieces = z.object({ text: Text, thinking: Text, signature: Text, partial_json: Text });

const Block = Pieces.extend({ type: z.string(), id: Text, name: Text, data: Text, input: z.unknown().optional() });
type Block = z.infer<typeof Block>;

const Event = z.object({
  type: z.string(),
  index: z.int().optional(),
  message: z.object({ usage: Usage.nullish() }).nullish(),
  content_block: Block.optional(),
  delta: Pieces.extend({
    stop_reason: Text,
    stop_details: z.object({ category: Text, explanation: Text }).nullish().catch(undefined),
  }).nullish(),
  usage: Usage.nullish(),
});

async function read(events: AsyncIterable<unknown>): Promise<Answer> {
  const blocks = new Map<number | undefined, Block>();
  const usage: Usage = {};
  let stopReason: string | null | undefined;
  let refusal: string | undefined;
  for await (const raw of events) {
    const { type, index, message, content_block, delta, ...event } = parseEvent(Event, raw);
    // Counts are running totals, and a later event may leave some out.
    const counts = message?.usage ?? event.usage;
    for (const field of Usage.keyof().options) usage[field] = counts?.[field] ?? usage[field];
    if (content_block) blocks.set(index, content_block);
    const block = type === 'content_block_delta' && blocks.get(index);
    for (const field of Pieces.keyof().options) {
      if (block && delta?.[field]) block[field] = (block[field] ?? '') + delta[field];
    }
    stopReason = delta?.stop_reason ?? stopReason;
    if (delta?.stop_details)
      refusal = [delta.stop_details.category, delta.stop_details.explanation].filter(Boolean).join(': ');
  }
  const all = [...blocks.values()];
  return {
    text: all.map(({ text }) => text ?? '').join(''),
    calls: all
      .filter(({ type }) => type === 'tool_use')
      .map(({ name, partial_json, input }) => ({
        name: name ?? '',
        arguments: partial_json || JSON.stringify(input ?? {}),
      })),
    native: { blocks: all.flatMap(outlineOf) },
    end: endOf(stopReason),
    refusal,
    tokens: tokensOf(usage),
  };
}

/** What is sent back of a block. Thinking that was cut off has no signature, and would be refused. */
function outlineOf({ type, id, text, thinking, signature, data }: Block): object[] {
  if (type === 'tool_use') return [{ type, id }];
  if (type === 'text') return text?.trim() ? [{ type, text: text.toWellFormed() }] : [];
  if (type === 'thinking') return signature ? [{ type, thinking: thinking ?? '', signature }] : [];
  return type === 'redacted_thinking' ? [{ type, data }] : [];
}

function endOf(stopReason: string | null | undefined): Answer['end'] {
  if (!stopReason) throw unfinished();
  if (stopReason === 'pause_turn') throw new BadAnswer('gave up its answer (pause_turn)');
  if (stopReason === 'refusal') return 'refusal';
  return stopReason === 'max_tokens' || stopReason === 'model_context_window_exceeded' ? 'length' : 'complete';
}

/** Here `input_tokens` is only what the cache had no part in. */
function tokensOf(usage: Usage): TokenCounts | undefined {
  const cachedInputTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  const inputTokens = (usage.input_tokens ?? 0) + cachedInputTokens + cacheWriteTokens;
  return inputTokens
    ? { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens: usage.output_tokens ?? 0 }
    : undefined;
}
