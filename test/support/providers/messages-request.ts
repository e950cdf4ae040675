// What Anthropic's Messages accepts. Fields are from the types of @anthropic-ai/sdk, less those for features that the
// stand-in lacks. Messages are as users report them.

import { z } from 'zod';
import { block, claudeCaching } from './cache.ts';
import { claudeRules } from './models.ts';
import { invalidIf, jsonObject, parseShape, partsOf, Refusal, subschemas } from './refusal.ts';
import { checkThinking } from './thinking.ts';

const { strictObject: object, literal, string } = z;
const cache_control = object({ type: literal('ephemeral'), ttl: z.enum(['5m', '1h']).optional() }).nullish();
const id = string().regex(/^[a-zA-Z0-9_-]+$/);
const name = string().regex(/^[a-zA-Z0-9_-]{1,128}$/);
const flag = z.boolean().optional();
const display = z.enum(['summarized', 'omitted']).nullish();
const text = object({
  type: literal('text'),
  text: string().regex(/\S/, 'text content blocks must be non-empty and contain non-whitespace text'),
  citations: z.null().optional(),
  cache_control,
});
const toolUse = object({ type: literal('tool_use'), id, name, input: jsonObject, cache_control });
const toolResult = object({
  type: literal('tool_result'),
  tool_use_id: id,
  content: z.preprocess((value) => (value === '' ? [] : value), partsOf(text, 'text')).optional(),
  is_error: flag,
  cache_control,
});
const thinking = object({ type: literal('thinking'), thinking: string(), signature: string() });
const turn = (role, ...types) =>
  object({ role: literal(role), content: partsOf(z.discriminatedUnion('type', types), 'text') });
const block_binding = object({ prefix_mismatch_behavior: z.enum(['error', 'drop_block']) }).optional();

const REQUEST = object({
  model: string(),
  max_tokens: z.int().min(1),
  messages: z
    .array(z.discriminatedUnion('role', [turn('user', text, toolResult), turn('assistant', text, toolUse, thinking)]))
    .min(1),
  system: z.preprocess((value) => (value === '' ? [] : value), partsOf(text, 'text')).default([]),
  tools: z
    .array(
      object({
        type: literal('custom').nullish(),
        name,
        description: string().optional(),
        input_schema: z.looseObject({ type: literal('object') }),
        strict: flag,
        eager_input_streaming: flag,
        cache_control,
      }),
    )
    .default([]),
  tool_choice: z
    .discriminatedUnion('type', [
      object({ type: z.enum(['auto', 'any']), disable_parallel_tool_use: flag }),
      object({ type: literal('tool'), name, disable_parallel_tool_use: flag }),
      object({ type: literal('none') }),
    ])
    .optional(),
  thinking: z
    .discriminatedUnion('type', [
      object({ type: literal('adaptive'), display, block_binding }),
      object({ type: literal('enabled'), budget_tokens: z.int().min(1024), display }),
      object({ type: z.enum(['disabled', 'between_tools']) }),
    ])
    .optional(),
  output_config: object({
    effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']).nullish(),
    format: object({ type: literal('json_schema'), schema: jsonObject }).nullish(),
  }).optional(),
  metadata: object({ user_id: string().max(256).nullish() }).optional(),
  service_tier: z.enum(['auto', 'standard_only']).optional(),
  stop_sequences: z.array(string()).optional(),
  temperature: z.number().min(0).max(1).optional(),
  top_p: z.number().optional(),
  top_k: z.int().optional(),
  stream: flag,
  cache_control,
});

const wordFault = (path, problem = 'Extra inputs are not permitted') =>
  new Refusal('invalid', `${path.join('.')}: ${problem}`);

/** `maxItems` is reported by users; the other keywords are assumed. */
function checkStrictSchema(where, schema) {
  for (const each of subschemas(schema)) {
    for (const key of ['maxItems', 'minimum', 'maximum', 'multipleOf', 'oneOf'])
      invalidIf(key in each, `${where}: For '${each.type}' type, property '${key}' is not supported`);
    invalidIf(
      each.type === 'object' && each.additionalProperties !== false,
      `${where}: For 'object' type, 'additionalProperties' must be explicitly set to false`,
    );
  }
}

function checkTools({ tools, tool_choice: choice, thinking, output_config }, rules) {
  invalidIf(new Set(tools.map((tool) => tool.name)).size < tools.length, 'tools: Tool names must be unique.');
  tools.forEach(({ input_schema, strict }, i) => {
    invalidIf(
      ['oneOf', 'allOf', 'anyOf'].some((key) => key in input_schema),
      `tools.${i}.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level`,
    );
    if (strict) checkStrictSchema(`tools.${i}.custom`, input_schema);
  });
  if (output_config?.format) checkStrictSchema('output_config.format.schema', output_config.format.schema);
  if (choice?.type !== 'any' && choice?.type !== 'tool') return;
  invalidIf(!rules.forcedTools, 'tool_choice: type "tool" and "any" are not supported for this model.');
  invalidIf(thinking?.type === 'enabled', 'Thinking may not be enabled when tool_choice forces tool use.');
  invalidIf(
    !tools.some((tool) => !choice.name || tool.name === choice.name),
    `Tool '${choice.name ?? 'any'}' not found in provided tools`,
  );
}

function checkSettings(body, rules, { version, betas }) {
  const { model, max_tokens: cap, thinking } = body;
  invalidIf(
    cap > rules.maxOutputTokens,
    `max_tokens: ${cap} > ${rules.maxOutputTokens}, which is the maximum allowed number of output tokens for ${model}`,
  );
  invalidIf(
    thinking && !rules.thinkingTypes.includes(thinking.type),
    `"thinking.type.${thinking?.type}" is not supported for this model.`,
  );
  invalidIf(thinking?.budget_tokens >= cap, '`max_tokens` must be greater than `thinking.budget_tokens`.');
  invalidIf(
    thinking?.block_binding && !betas.includes('thinking-binding-controls-2026-08-01'),
    'thinking.adaptive.block_binding: Extra inputs are not permitted',
  );
  invalidIf(
    body.output_config?.effort && rules.version < 4.6 && !model.includes('opus-4-5'),
    'This model does not support the effort parameter.',
  );
  for (const field of ['temperature', 'top_p', 'top_k']) {
    invalidIf(field in body && version === '2026-10-21', `${field}: Extra inputs are not permitted`);
    invalidIf(!rules.sampling && (body[field] ?? 1) !== 1, `\`${field}\` is deprecated for this model.`);
  }
}

/** Messages of one role in a row are one turn. Each part gets `at`, its place in the request. */
function turnsOf(messages) {
  const turns = [];
  messages.forEach(({ role, content }, i) => {
    invalidIf(content.length === 0, `messages.${i}: all messages must have non-empty content`);
    if (turns.at(-1)?.role !== role) turns.push({ role, parts: [] });
    turns.at(-1).parts.push(...content.map((part, j) => ({ ...part, at: `messages.${i}.content.${j}` })));
  });
  return turns;
}

function checkTurns(turns, rules) {
  invalidIf(
    turns.at(-1).role === 'assistant' && !rules.prefill,
    'This model does not support assistant message prefill. The conversation must end with a user message.',
  );
  const used = new Set();
  let open = new Set();
  for (const { parts } of [...turns, { parts: [] }]) {
    // Results must come before anything else in their turn.
    const firstOther = parts.findIndex(({ type }) => type !== 'tool_result');
    const results = firstOther < 0 ? parts : parts.slice(0, firstOther);
    for (const { at, tool_use_id } of results)
      invalidIf(
        !open.delete(tool_use_id),
        `${at}: unexpected \`tool_use_id\` found in \`tool_result\` blocks: ${tool_use_id}.`,
      );
    invalidIf(
      open.size > 0,
      `\`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${[...open].join(', ')}.`,
    );
    open = new Set();
    for (const { type, at, id } of parts.slice(results.length)) {
      invalidIf(type === 'tool_result', `${at}: unexpected \`tool_use_id\` found in \`tool_result\` blocks.`);
      if (type !== 'tool_use') continue;
      invalidIf(used.has(id), `${at}: \`tool_use\` ids must be unique`);
      used.add(id);
      open.add(id);
    }
  }
}

function blockOf(role, { cache_control, at, ...part }) {
  const { type, content = [] } = part;
  const marks = [cache_control, ...content.map((each) => each.cache_control)].filter(Boolean);
  const shown = {
    text: () => part.text,
    thinking: () => part.thinking,
    tool_use: () => part.id + part.name + JSON.stringify(part.input),
    tool_result: () =>
      `${part.tool_use_id}${part.is_error ? ' failed' : ''}\n${content.map((each) => each.text).join('\n')}`,
  };
  const text = shown[type]?.() ?? JSON.stringify(part);
  invalidIf(!text.isWellFormed(), 'The request body is not valid JSON: no low surrogate in string');
  return block(role, text, { type, at, part, marks, mark: marks[0] });
}

function checkMarks(blocks) {
  const ttls = blocks.flatMap(({ marks }) => marks.map(({ ttl = '5m' }) => ttl));
  invalidIf(ttls.length > 4, `A maximum of 4 blocks with cache_control may be provided. Found ${ttls.length}.`);
  invalidIf(
    /5m.*1h/.test(ttls.join()),
    "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.",
  );
}

export function readMessages(sent, api) {
  const body = parseShape(REQUEST, sent, wordFault);
  const { model, thinking, tool_choice, output_config } = body;
  const rules = claudeRules(model);
  const turns = turnsOf(body.messages);
  checkSettings(body, rules, api);
  checkTools(body, rules);
  checkTurns(turns, rules);

  const given = [
    ...body.tools.map((tool) => blockOf('tools', tool)),
    ...body.system.map((part) => blockOf('system', part)),
    ...turns.flatMap(({ role, parts }) => parts.map((part) => blockOf(role, part))),
  ];
  const last = given.at(-1);
  if (body.cache_control && !last.mark) Object.assign(last, { mark: body.cache_control, marks: [body.cache_control] });
  checkMarks(given);
  const { blocks, ...thought } = checkThinking(given, body, rules);
  // A change in these settings loses the cached messages, but not the tools or the system prompt.
  blocks.find(({ at }) => at).settings = [tool_choice ?? { type: 'auto' }, thinking, output_config];
  return {
    ...thought,
    body,
    model,
    stream: body.stream,
    rules,
    blocks,
    cap: body.max_tokens,
    thinks: thinking ? ['adaptive', 'enabled'].includes(thinking.type) : rules.thinksByDefault,
    forbidsTools: tool_choice?.type === 'none',
    caching: claudeCaching(model, blocks, rules.minimumCacheTokens),
  };
}
