import { z } from 'zod';
import type { AssistantMessage } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { BadAnswer, ServerError } from '../http/faults.ts';
import { resendable } from './tool-calls.ts';
import {
  type Answer,
  BREAKPOINT,
  callIds,
  nativeOf,
  parseEvent,
  type Transport,
  type TransportRequest,
  unfinished,
} from './transport.ts';

export const responses: Transport = {
  path: '/responses',
  counting: {
    path: '/responses/input_tokens',
    fields: ['model', 'instructions', 'input', 'tools', 'tool_choice', 'text', 'reasoning'],
  },
  write,
  read,
  isOutput,
};

const Count = z.int().min(0);

const Item = z.looseObject({
  type: z.string(),
  name: z.string().nullish(),
  arguments: z.string().nullish(),
  content: z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() })).nullish(),
});
type Item = z.infer<typeof Item>;

const Result = z.object({
  status: z.string().nullish(),
  error: z.unknown().optional(),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  output: z.array(Item).nullish(),
  service_tier: z.string().nullish().catch(undefined),
  usage: z
    .object({
      input_tokens: Count.positive(),
      output_tokens: Count,
      input_tokens_details: z.object({ cached_tokens: Count.nullish(), cache_write_tokens: Count.nullish() }).nullish(),
    })
    .optional()
    .catch(undefined),
});
type Result = z.infer<typeof Result>;

function write(request: TransportRequest): Record<string, unknown> {
  const { model, system, tools, replySchema, marksCache } = request;
  // `instructions` can hold no breakpoint.
  const marked = { role: 'developer', content: [{ type: 'input_text', text: system, ...BREAKPOINT }] };
  return {
    model,
    ...(!marksCache && { instructions: system }),
    input: [...(marksCache ? [marked] : []), ...writeInput(request)],
    ...(tools.length > 0 && {
      // Here tools are strict unless told otherwise, and a strict schema may have no optional field.
      tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
      tool_choice: 'required',
    }),
    ...(replySchema && {
      text: { format: { type: 'json_schema', name: 'tool_calls', schema: replySchema, strict: false } },
    }),
    max_output_tokens: request.maxOutputTokens,
    // The provider keeps nothing, so its reasoning must travel with the conversation.
    store: false,
    include: ['reasoning.encrypted_content'],
    stream: true,
  };
}

function writeInput({ messages, origin }: TransportRequest): object[] {
  const nextId = callIds();
  let ids: unknown[] = [];
  return messages.flatMap((message): object[] => {
    if (message.role === 'user') return [{ role: 'user', content: message.text }];
    if (message.role === 'tool') {
      return message.outputs.map((output, i) => ({ type: 'function_call_output', call_id: ids[i], output }));
    }
    const items = writeAssistant(message, nativeOf(message, origin).items, nextId);
    ids = items.filter(({ type }) => type === 'function_call').map(({ call_id }) => call_id);
    return items;
  });
}

/** Puts the text and the calls back in their places among the reasoning items. */
function writeAssistant(message: AssistantMessage, outline: unknown, nextId: (given: unknown) => string) {
  const texts = message.text ? [{ role: 'assistant', content: message.text }] : [];
  const calls = message.calls.map(resendable);
  const places = Array.isArray(outline) ? outline.map(fieldsOf) : [];
  const spare = [{ type: 'message' }, ...calls.map(() => ({ type: 'function_call' }))];
  const items = [...places, ...spare].flatMap((place: Record<string, unknown>): Record<string, unknown>[] => {
    if (place.type === 'reasoning') return [place];
    if (place.type === 'message') return texts.splice(0).map((text) => ({ ...place, ...text }));
    return calls.splice(0, 1).map((call) => ({ ...place, ...call, call_id: nextId(place.call_id) }));
  });
  // Reasoning that leads to nothing, as in a reply cut off at the cap, is refused.
  return items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1);
}

async function read(events: AsyncIterable<unknown>): Promise<Answer> {
  const streamed: Item[] = [];
  let result: Result | undefined;
  for await (const event of events) {
    const { type, item, response, output } = fieldsOf(event);
    if (type === 'error') throw new ServerError(event);
    if (type === 'response.output_item.done') streamed.push(parseEvent(Item, item));
    if (/^response\.(completed|incomplete|failed)$/.test(String(type))) result = parseEvent(Result, response);
    if (output && !type) result = parseEvent(Result, event);
  }
  if (!result) throw unfinished();
  if (result.error) throw new ServerError({ error: result.error });
  if (result.status && !/^(completed|incomplete)$/.test(result.status)) throw new BadAnswer('gave up its answer');
  return answerOf(result, result.output?.length ? result.output : streamed);
}

function isOutput({ type, response, output }: Record<string, unknown>): boolean {
  if (type === 'response.failed') return Boolean(fieldsOf(fieldsOf(response).usage).output_tokens);
  return type ? !/^(error|keepalive|response\.(created|queued|in_progress))$/.test(String(type)) : Boolean(output);
}

function answerOf({ status, incomplete_details, usage, service_tier }: Result, items: Item[]): Answer {
  const parts = items.filter(({ type }) => type === 'message').flatMap(({ content }) => content ?? []);
  const refused = parts.some(({ refusal }) => refusal) || incomplete_details?.reason === 'content_filter';
  return {
    text: parts.map(({ text, refusal }) => text ?? refusal ?? '').join(''),
    calls: items
      .filter(({ type }) => type === 'function_call')
      .map((call) => ({ name: call.name ?? '', arguments: call.arguments ?? '' })),
    native: { items: items.flatMap(outlineOf) },
    end: refused ? 'refusal' : status === 'incomplete' ? 'length' : 'complete',
    tokens: usage && {
      inputTokens: usage.input_tokens,
      cachedInputTokens: usage.input_tokens_details?.cached_tokens ?? 0,
      cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? undefined,
      outputTokens: usage.output_tokens,
    },
    tier: service_tier,
  };
}

/** What must be kept of an item besides the reply's text and calls. */
function outlineOf(item: Item): object[] {
  const { type, call_id, phase, encrypted_content, content } = item;
  if (type === 'function_call') return [{ type, call_id }];
  if (type === 'message') return [phase ? { type, phase } : { type }];
  // Reasoning without its content is only a reference to something that was not stored.
  return type === 'reasoning' && (encrypted_content || content?.length) ? [item] : [];
}
