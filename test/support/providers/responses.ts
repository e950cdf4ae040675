// OpenAI's Responses, from the types of the openai package. Nothing is stored, whatever `store` says.

import { z } from 'zod';
import { block } from './cache.ts';
import { gptRules } from './models.ts';
import * as common from './openai-request.ts';
import { piecesOf } from './output.ts';
import { invalidIf, parseShape, partsOf, Refusal } from './refusal.ts';
import { seal, unseal } from './seal.ts';

const { strictObject: object, literal, string } = z;
const TTLS = ['30m', '12h'];
const list = z.array(z.unknown()).optional();
const status = z.enum(['in_progress', 'completed', 'incomplete']).nullish();
const breakpoint = object({ mode: literal('explicit'), ttl: z.enum(TTLS).optional() }).nullish();
const inputParts = partsOf(
  object({ type: literal('input_text'), text: string(), prompt_cache_breakpoint: breakpoint }),
  'input_text',
);
const outputParts = partsOf(
  object({ type: literal('output_text'), text: string(), annotations: list, logprobs: list }),
  'output_text',
);
const item = (type, prefix, fields) =>
  object({ type: literal(type), id: string().startsWith(prefix).nullish(), status, ...fields });
const callId = string().min(1).max(64);
const named = object({ type: literal('function'), name: string() });

const ITEM = z.discriminatedUnion('type', [
  z.discriminatedUnion('role', [
    item('message', 'msg', { role: z.enum(['system', 'developer', 'user']), content: inputParts }),
    item('message', 'msg', {
      role: literal('assistant'),
      content: outputParts,
      phase: z.enum(['commentary', 'final_answer']).nullish(),
    }),
  ]),
  item('function_call', 'fc', { call_id: callId, name: common.toolName, arguments: string() }),
  item('function_call_output', 'fc', { call_id: callId, output: inputParts }),
  item('reasoning', 'rs', { summary: z.array(z.unknown()), content: list, encrypted_content: string().nullish() }),
]);

const REQUEST = object({
  ...common.commonFields,
  instructions: string().nullish(),
  input: z.preprocess(
    (input) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input),
    z.array(z.preprocess((each) => ({ type: 'message', ...each }), ITEM)).min(1),
  ),
  tools: z.array(object({ type: literal('function'), ...common.functionFields })).optional(),
  tool_choice: z
    .union([
      z.enum(['none', 'auto', 'required']),
      named,
      object({ type: literal('allowed_tools'), mode: z.enum(['auto', 'required']), tools: z.array(named) }),
    ])
    .optional(),
  text: object({
    verbosity: common.verbosity,
    format: z
      .discriminatedUnion('type', [
        object({ type: z.enum(['text', 'json_object']) }),
        object({ type: literal('json_schema'), ...common.schemaFields }),
      ])
      .optional(),
  }).optional(),
  reasoning: object({ effort: common.effort, summary: z.enum(['auto', 'concise', 'detailed']).nullish() }).nullish(),
  include: z.array(literal('reasoning.encrypted_content')).nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  truncation: literal('disabled').nullish(),
  stream_options: object({ include_obfuscation: z.boolean().optional() }).nullish(),
  prompt_cache_options: common.cacheOptions(TTLS),
});

/** An id that this stand-in gave to an item that followed reasoning ends in R. */
const AFTER_REASONING = /^(?:fc|msg|call)_([\da-f]{24})\d*R$/;

/** These rules are as users report them; no guide states them. */
function checkItems(input) {
  const idsOf = (type, key) => new Set(input.filter((each) => each.type === type).map((each) => each[key]));
  const [calls, outputs] = [idsOf('function_call', 'call_id'), idsOf('function_call_output', 'call_id')];
  const reasoning = idsOf('reasoning', 'id');
  const faultIf = (condition, message) => invalidIf(condition, message, { param: 'input' });
  input.forEach(({ type, id, call_id }, i) => {
    faultIf(type === 'function_call' && !outputs.has(call_id), `No tool output found for function call ${call_id}.`);
    faultIf(call_id && !calls.has(call_id), `No tool call found for function call output with call_id ${call_id}.`);
    faultIf(id && input.findIndex((each) => each.id === id) < i, `Duplicate item found with id ${id}.`);
    const needed = AFTER_REASONING.exec(id)?.[1];
    faultIf(
      needed && !reasoning.has(`rs_${needed}`),
      `Item '${id}' of type '${type}' was provided without its required 'reasoning' item: 'rs_${needed}'.`,
    );
    const next = input[i + 1];
    faultIf(
      type === 'reasoning' && next?.type !== 'function_call' && next?.role !== 'assistant',
      `Item '${id}' of type 'reasoning' was provided without its required following item.`,
    );
  });
}

/** Reasoning that is sent back is billed as input (assumed for earlier turns too). */
function reasoningBlock({ id, encrypted_content }) {
  invalidIf(
    !encrypted_content,
    `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`,
    {
      param: 'input',
      status: 404,
    },
  );
  const facts = unseal(encrypted_content);
  invalidIf(!facts || (id && id !== facts.id), `The encrypted content for item ${id} could not be verified.`, {
    code: 'invalid_encrypted_content',
  });
  return block('assistant', facts.id, { tokens: facts.tokens });
}

function blocksOf(each) {
  if (each.type === 'reasoning') return reasoningBlock(each);
  if (each.type === 'function_call') return block('assistant', each.name + each.arguments);
  return common.blocksOfParts(each.role ?? 'tool', each.content ?? each.output);
}

function read(sent) {
  const body = parseShape(REQUEST, sent, common.wordFault);
  const { input, instructions, tools = [], tool_choice: choice } = body;
  const rules = gptRules(body.model);
  checkItems(input);
  common.unsupportedIf(rules.neverReasons && body.reasoning?.effort, 'reasoning.effort');
  invalidIf(rules.neverReasons && body.include?.length, 'Encrypted content is not supported with this model.', {
    param: 'include',
  });
  invalidIf(
    choice === 'required' && tools.length === 0,
    "Tool choice 'required' must be specified with 'tools' parameter.",
  );
  const call = common.openaiCall(body, rules, {
    functions: tools,
    chosen: (choice?.tools ?? [choice]).flatMap((each) => each?.name ?? []),
    format: body.text?.format,
    effort: body.reasoning?.effort,
    verbosity: body.text?.verbosity,
    cap: body.max_output_tokens,
    capName: 'max_output_tokens',
    messages: [...(instructions ? [block('instructions', instructions)] : []), ...input.flatMap(blocksOf)],
  });
  const droppedThinking = input.some(({ call_id }) => {
    const made = AFTER_REASONING.exec(call_id)?.[1];
    return made && !call.blocks.some(({ text }) => text === `rs_${made}`);
  });
  return { ...call, droppedThinking };
}

function overflow({ inputTokens }, contextTokens) {
  if (inputTokens < contextTokens) return undefined;
  const message = 'Your input exceeds the context window of this model. Please adjust your input and try again.';
  return new Refusal('overflow', message, { param: 'input' });
}

function itemsOf({ id, text, calls, finish, thinkingTokens: tokens }) {
  const status = finish === 'length' ? 'incomplete' : 'completed';
  const suffix = tokens > 0 ? 'R' : '';
  const reasoning = {
    type: 'reasoning',
    id: `rs_${id}`,
    summary: [],
    encrypted_content: seal({ id: `rs_${id}`, tokens }),
  };
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    ...(tokens > 0 ? [reasoning] : []),
    ...(text ? [{ type: 'message', id: `msg_${id}${suffix}`, status, role: 'assistant', content }] : []),
    ...calls.map((each) => ({
      type: 'function_call',
      ...each,
      id: `fc_${each.id}${suffix}`,
      call_id: `call_${each.id}${suffix}`,
      status,
    })),
  ];
}

function whole({ model, flex }, output, usage) {
  const reason = { length: 'max_output_tokens', content_filter: 'content_filter' }[output.finish];
  return {
    id: `resp_${output.id}`,
    object: 'response',
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: reason ? 'incomplete' : 'completed',
    error: null,
    incomplete_details: reason ? { reason } : null,
    service_tier: flex ? 'flex' : 'default',
    output: itemsOf(output),
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cachedInputTokens, cache_write_tokens: usage.cacheWriteTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: usage.thinkingTokens },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
  };
}

function eventsOf(item, output_index) {
  const event = (type, fields) => ({ type: `response.${type}`, output_index, ...fields });
  const inside = (type, fields) => event(type, { item_id: item.id, ...fields });
  const around = (empty, events) => [
    event('output_item.added', { item: { ...item, ...empty } }),
    ...events,
    event('output_item.done', { item }),
  ];
  // The package's types warn that the encrypted content is not yet whole when the item is added.
  if (item.type === 'reasoning') return around({ encrypted_content: item.encrypted_content.slice(0, 40) }, []);
  if (item.type === 'function_call')
    return around({ status: 'in_progress', arguments: '' }, [
      ...piecesOf(item.arguments).map((delta) => inside('function_call_arguments.delta', { delta })),
      inside('function_call_arguments.done', { name: item.name, arguments: item.arguments }),
    ]);
  const [part] = item.content;
  return around({ status: 'in_progress', content: [] }, [
    inside('content_part.added', { content_index: 0, part: { ...part, text: '' } }),
    ...piecesOf(part.text).map((delta) => inside('output_text.delta', { content_index: 0, delta })),
    inside('output_text.done', { content_index: 0, text: part.text }),
    inside('content_part.done', { content_index: 0, part }),
  ]);
}

function stream(call, output, usage) {
  const response = whole(call, output, usage);
  const begun = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  return {
    opening: ['response.created', 'response.in_progress'].map((type) => ({ type, response: begun })),
    content: response.output.flatMap(eventsOf),
    closing: [{ type: `response.${response.status}`, response }],
    // The package types this event flat, and users see it nested, so it is sent both ways at once.
    failure: ({ error }) => [
      { ...error, type: 'error', error },
      {
        type: 'response.failed',
        response: { ...begun, status: 'failed', error: { code: error.code, message: error.message } },
      },
    ],
  };
}

export const responses = {
  path: '/v1/responses',
  transport: 'responses',
  numbersEvents: true,
  read,
  overflow,
  whole,
  stream,
};
