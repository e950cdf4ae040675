// OpenAI's Chat Completions, from the types of the openai package.

import { z } from 'zod';
import { block } from './cache.ts';
import { gptRules } from './models.ts';
import * as common from './openai-request.ts';
import { piecesOf } from './output.ts';
import { invalidIf, parseShape, partsOf, Refusal } from './refusal.ts';

const { strictObject: object, literal, string } = z;
const breakpoint = object({ mode: literal('explicit') }).optional();
const content = partsOf(object({ type: literal('text'), text: string(), prompt_cache_breakpoint: breakpoint }), 'text');
const toolCall = object({
  id: string().max(40),
  type: literal('function'),
  function: object({ name: common.toolName, arguments: string() }),
});
const named = object({ type: literal('function'), function: object({ name: string() }) });
const allowed = object({ mode: z.enum(['auto', 'required']), tools: z.array(named) });

const REQUEST = object({
  ...common.commonFields,
  messages: z
    .array(
      z.discriminatedUnion('role', [
        object({ role: z.enum(['system', 'developer', 'user']), content, name: string().optional() }),
        object({
          role: literal('assistant'),
          content: content.nullish(),
          refusal: string().nullish(),
          annotations: z.array(z.unknown()).optional(),
          tool_calls: z.array(toolCall).min(1).optional(),
        }),
        object({ role: literal('tool'), content, tool_call_id: string() }),
      ]),
    )
    .min(1),
  tools: z
    .array(object({ type: literal('function'), function: object(common.functionFields) }))
    .min(1)
    .optional(),
  tool_choice: z
    .union([
      z.enum(['none', 'auto', 'required']),
      named,
      object({ type: literal('allowed_tools'), allowed_tools: allowed }),
    ])
    .optional(),
  response_format: z
    .discriminatedUnion('type', [
      object({ type: z.enum(['text', 'json_object']) }),
      object({ type: literal('json_schema'), json_schema: object(common.schemaFields) }),
    ])
    .optional(),
  max_tokens: z.int().min(1).nullish(),
  max_completion_tokens: z.int().min(1).nullish(),
  reasoning_effort: common.effort,
  verbosity: common.verbosity,
  seed: z.int().nullish(),
  n: literal(1).nullish(),
  stream_options: object({
    include_usage: z.boolean().optional(),
    include_obfuscation: z.boolean().optional(),
  }).nullish(),
  prompt_cache_options: common.cacheOptions(['30m']),
});

function checkToolMessages(messages) {
  let open = new Set();
  for (const { role, tool_call_id, tool_calls = [], content } of [...messages, {}]) {
    if (role === 'tool') {
      invalidIf(
        !open.delete(tool_call_id),
        "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
      );
      continue;
    }
    invalidIf(
      open.size > 0,
      `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${[...open].join(', ')}`,
    );
    invalidIf(role && !content && tool_calls.length === 0, "Invalid value for 'content': expected a string, got null.");
    open = new Set(tool_calls.map(({ id }) => id));
  }
}

/** `translated` is for a gateway, which adapts the cap and the effort to the model. */
function read(sent, { translated = false } = {}) {
  const body = parseShape(REQUEST, sent, common.wordFault);
  const { model, tools, tool_choice: choice, reasoning_effort: effort } = body;
  const rules = gptRules(model);
  checkToolMessages(body.messages);
  for (const param of ['tool_choice', 'parallel_tool_calls'])
    invalidIf(
      param in body && !tools,
      `Invalid value for '${param}': '${param}' is only allowed when 'tools' are specified.`,
      { param },
    );
  invalidIf(
    body.stream_options && !body.stream,
    "The 'stream_options' parameter is only allowed when 'stream' is enabled.",
  );
  if (!translated) {
    common.unsupportedIf(rules.reasons && body.max_tokens, 'max_tokens', " Use 'max_completion_tokens' instead.");
    common.unsupportedIf(rules.neverReasons && effort, 'reasoning_effort');
    // Reported by users. Reports differ on a request that names no effort, which passes here.
    invalidIf(
      rules.breakpoints && tools && effort && effort !== 'none',
      `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
      { param: 'reasoning_effort' },
    );
  }
  return common.openaiCall(body, rules, {
    functions: (tools ?? []).map((tool) => tool.function),
    chosen: (choice?.allowed_tools?.tools ?? [choice]).flatMap((each) => each?.function?.name ?? []),
    format: body.response_format?.json_schema,
    effort,
    verbosity: body.verbosity,
    cap: body.max_completion_tokens ?? body.max_tokens,
    capName: 'max_tokens',
    messages: body.messages.flatMap(({ role, content, tool_calls = [] }) => [
      ...common.blocksOfParts(role, content ?? []),
      ...tool_calls.map((call) => block(role, call.function.name + call.function.arguments)),
    ]),
  });
}

/** The cap must fit in the window too (assumed for all models, as it was for GPT-4). */
function overflow({ inputTokens, cap = 0 }, contextTokens) {
  if (inputTokens + cap <= contextTokens) return undefined;
  return new Refusal(
    'overflow',
    `This model's maximum context length is ${contextTokens} tokens. However, you requested ${inputTokens + cap} tokens (${inputTokens} in the messages, ${cap} in the completion). Please reduce the length of the messages or completion.`,
    { param: 'messages' },
  );
}

const headOf = ({ model, flex }, { id }, object) => ({
  id: `chatcmpl-${id}`,
  object,
  created: Math.floor(Date.now() / 1000),
  model,
  service_tier: flex ? 'flex' : 'default',
});

const usageOf = (usage) => ({
  prompt_tokens: usage.inputTokens,
  completion_tokens: usage.outputTokens,
  total_tokens: usage.inputTokens + usage.outputTokens,
  prompt_tokens_details: { cached_tokens: usage.cachedInputTokens, cache_write_tokens: usage.cacheWriteTokens },
  completion_tokens_details: { reasoning_tokens: usage.thinkingTokens },
  ...usage.reported,
});

const callsOf = ({ calls }) => calls.map(({ id, ...rest }) => ({ id: `call_${id}`, type: 'function', function: rest }));

function whole(call, output, usage) {
  const message = { role: 'assistant', content: output.text || (output.calls.length > 0 ? null : ''), refusal: null };
  if (output.calls.length > 0) message.tool_calls = callsOf(output);
  const choices = [{ index: 0, message, finish_reason: output.finish }];
  return { ...headOf(call, output, 'chat.completion'), choices, usage: usageOf(usage) };
}

function stream(call, output, usage) {
  const head = headOf(call, output, 'chat.completion.chunk');
  const chunk = (delta, finish_reason = null) => ({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  const counted = call.body.stream_options?.include_usage || usage.reported;
  return {
    opening: [chunk({ role: 'assistant', content: '', refusal: null })],
    content: [
      ...piecesOf(output.text).map((content) => chunk({ content })),
      ...callsOf(output).flatMap((each, index) => [
        chunk({ tool_calls: [{ index, ...each, function: { name: each.function.name, arguments: '' } }] }),
        ...piecesOf(each.function.arguments).map((piece) =>
          chunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
        ),
      ]),
    ],
    closing: [
      chunk({}, output.finish),
      ...(counted ? [{ ...head, choices: [], usage: usageOf(usage) }] : []),
      '[DONE]',
    ],
    failure: (body) => [body],
  };
}

export const chat = { path: '/v1/chat/completions', transport: 'chat', read, overflow, whole, stream };
