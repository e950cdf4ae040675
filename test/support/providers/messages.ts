// What Anthropic's Messages answers, from the types of @anthropic-ai/sdk.

import { readMessages } from './messages-request.ts';
import { piecesOf } from './output.ts';
import { Refusal } from './refusal.ts';
import { thinkingBlock } from './thinking.ts';

const STOP_REASONS = { stop: 'end_turn', tool_calls: 'tool_use', length: 'max_tokens', content_filter: 'refusal' };

/** The request in the form of Chat Completions, which a script can read. */
function asChat({ model, stream, cap, body }) {
  const ofType = (parts, type) => parts.filter((part) => part.type === type);
  const messages = body.messages.flatMap(({ role, content }) => {
    const texts = ofType(content, 'text');
    const tool_calls = ofType(content, 'tool_use').map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    if (role === 'assistant') return { role, content: texts, tool_calls };
    const results = ofType(content, 'tool_result').map((part) => ({
      role: 'tool',
      tool_call_id: part.tool_use_id,
      content: part.content,
    }));
    return texts.length > 0 ? [...results, { role, content: texts }] : results;
  });
  const schema = body.output_config?.format?.schema;
  return {
    model,
    stream,
    max_tokens: cap,
    messages: [{ role: 'system', content: body.system }, ...messages],
    tools: body.tools.map(({ name, description, input_schema: parameters }) => ({
      type: 'function',
      function: { name, description, parameters },
    })),
    response_format: schema && { type: 'json_schema', json_schema: { schema } },
  };
}

function overflow({ inputTokens }, contextTokens) {
  if (inputTokens <= contextTokens) return undefined;
  return new Refusal('overflow', `prompt is too long: ${inputTokens} tokens > ${contextTokens} maximum`);
}

/** A call that was cut off has an empty input (assumed). */
function inputOf(text) {
  try {
    return JSON.parse(text);
  } catch {
    return {};
  }
}

function whole(call, output, usage) {
  const { id, text, calls, finish, thinkingTokens } = output;
  const suffix = thinkingTokens > 0 ? 'T' : '';
  const windowIsFull = finish === 'length' && call.room < call.cap;
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model: call.model,
    content: [
      ...(thinkingTokens > 0 ? [thinkingBlock(call, output)] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map((each) => ({
        type: 'tool_use',
        id: `toolu_${each.id}${suffix}`,
        name: each.name,
        input: inputOf(each.arguments),
      })),
    ],
    stop_reason: windowIsFull ? 'model_context_window_exceeded' : (STOP_REASONS[finish] ?? finish),
    stop_sequence: null,
    stop_details: finish === 'content_filter' ? { type: 'refusal', category: 'cyber', explanation: null } : null,
    usage: {
      input_tokens: usage.inputTokens - usage.cachedInputTokens - usage.cacheWriteTokens,
      cache_read_input_tokens: usage.cachedInputTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
      cache_creation: {
        ephemeral_5m_input_tokens: usage.cacheWriteTokens - usage.longWriteTokens,
        ephemeral_1h_input_tokens: usage.longWriteTokens,
      },
      output_tokens: usage.outputTokens,
      service_tier: 'standard',
    },
  };
}

/** A block as it starts, and its deltas. A call without arguments has only an empty delta. */
function takeApart(part, argumentsText) {
  const deltas = (type, field, pieces) => pieces.map((piece) => ({ type, [field]: piece }));
  if (part.type === 'text') return [{ ...part, text: '' }, deltas('text_delta', 'text', piecesOf(part.text))];
  if (part.type === 'tool_use') {
    const pieces = argumentsText === '{}' ? [] : piecesOf(argumentsText);
    return [{ ...part, input: {} }, deltas('input_json_delta', 'partial_json', ['', ...pieces])];
  }
  return [
    { ...part, thinking: '', signature: '' },
    [
      ...deltas('thinking_delta', 'thinking', piecesOf(part.thinking)),
      ...deltas('signature_delta', 'signature', [part.signature]),
    ],
  ];
}

function stream(call, output, charged) {
  const { content, stop_reason, stop_details, usage, ...head } = whole(call, output, charged);
  const message = {
    ...head,
    content: [],
    stop_reason: null,
    stop_details: null,
    usage: { ...usage, output_tokens: 1 },
  };
  const firstCall = content.length - output.calls.length;
  return {
    opening: [{ type: 'message_start', message }, { type: 'ping' }],
    content: content.flatMap((part, index) => {
      const [content_block, deltas] = takeApart(part, output.calls[index - firstCall]?.arguments);
      return [
        { type: 'content_block_start', index, content_block },
        { type: 'ping' },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    closing: [
      {
        type: 'message_delta',
        delta: { stop_reason, stop_sequence: null, stop_details },
        // The types let the counts of input be null here, so a client must keep those of the start.
        usage: {
          input_tokens: null,
          cache_read_input_tokens: null,
          cache_creation_input_tokens: null,
          output_tokens: usage.output_tokens,
        },
      },
      { type: 'message_stop' },
    ],
    failure: (body) => [body],
  };
}

export const messages = {
  path: '/v1/messages',
  transport: 'chat',
  policyIsStopReason: true,
  read: readMessages,
  asChat,
  overflow,
  whole,
  stream,
};
