// The rules that Chat Completions and Responses share. Fields are from the types of the openai package, less those for
// features that the stand-ins lack. Messages are as users report them.

import { z } from 'zod';
import { automaticCaching, block, breakpointCaching } from './cache.ts';
import { invalidIf, jsonObject, Refusal, subschemas } from './refusal.ts';

export const toolName = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);
export const effort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).nullish();
export const verbosity = z.enum(['low', 'medium', 'high']).nullish();

export const functionFields = {
  name: toolName,
  description: z.string().nullish(),
  parameters: jsonObject.nullish(),
  strict: z.boolean().nullish(),
};

export const schemaFields = {
  name: toolName,
  description: z.string().optional(),
  schema: jsonObject,
  strict: z.boolean().nullish(),
};

export const commonFields = {
  model: z.string(),
  stream: z.boolean().nullish(),
  store: z.boolean().nullish(),
  metadata: z.record(z.string().max(64), z.string().max(512)).nullish(),
  temperature: z.number().min(0).max(2).nullish(),
  top_p: z.number().min(0).max(1).nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  service_tier: z.enum(['auto', 'default', 'flex']).nullish(),
  safety_identifier: z.string().max(64).nullish(),
  user: z.string().optional(),
  prompt_cache_key: z.string().max(64).nullish(),
  prompt_cache_retention: z.enum(['in_memory', '24h']).nullish(),
};

export const cacheOptions = (ttls) =>
  z.strictObject({ mode: z.enum(['implicit', 'explicit']).optional(), ttl: z.enum(ttls).optional() }).optional();

export function wordFault(path, problem) {
  const param = path.join('.').replace(/\.(\d+)/g, '[$1]');
  return problem
    ? new Refusal('invalid', `Invalid '${param}': ${problem}.`, { param, code: 'invalid_value' })
    : new Refusal('invalid', `Unknown parameter: '${param}'.`, { param, code: 'unknown_parameter' });
}

export function unsupportedIf(condition, param, advice = '') {
  const message = `Unsupported parameter: '${param}' is not supported with this model.${advice}`;
  invalidIf(condition, message, { param, code: 'unsupported_parameter' });
}

/** From the guides to function calling and structured outputs. */
function checkSchema(what, schema, strict) {
  const details = { code: what.startsWith('function') ? 'invalid_function_parameters' : 'invalid_json_schema' };
  const faultIf = (condition, fault) => invalidIf(condition, `Invalid schema for ${what}: ${fault}.`, details);
  faultIf(
    schema.type !== 'object' || ['oneOf', 'anyOf', 'allOf', 'enum', 'not'].some((key) => key in schema),
    "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level",
  );
  for (const each of subschemas(schema)) {
    faultIf(each.type === 'array' && !each.items, 'array schema missing items');
    if (!strict) continue;
    for (const key of ['oneOf', 'allOf', 'not', 'if']) faultIf(key in each, `'${key}' is not permitted`);
    if (![each.type].flat().includes('object')) continue;
    faultIf(each.additionalProperties !== false, "'additionalProperties' is required to be supplied and to be false");
    const missing = Object.keys(each.properties ?? {}).find((key) => !each.required?.includes(key));
    faultIf(missing, `'required' must be an array including every key in properties. Missing '${missing}'`);
  }
}

/** Checks what both formats have, given in the form of Responses, and returns the call that the server acts on. */
export function openaiCall(body, rules, { functions, chosen, format, effort, verbosity, cap, capName, messages }) {
  invalidIf(
    functions.length > 128,
    `Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length ${functions.length} instead.`,
    { param: 'tools', code: 'array_above_max_length' },
  );
  for (const { name, parameters, strict } of functions)
    if (parameters) checkSchema(`function '${name}'`, parameters, strict);
  if (format?.schema) checkSchema(`response_format '${format.name}'`, format.schema, format.strict);
  for (const name of chosen)
    invalidIf(!functions.some((each) => each.name === name), `Tool choice '${name}' not found in 'tools' parameter.`, {
      param: 'tool_choice',
    });
  invalidIf(
    cap > rules.maxOutputTokens,
    `${capName} is too large: ${cap}. This model supports at most ${rules.maxOutputTokens} completion tokens, whereas you provided ${cap}.`,
    { param: capName, code: 'invalid_value' },
  );

  const thinks = effort ? effort !== 'none' : rules.reasonsByDefault;
  for (const param of ['temperature', 'top_p'])
    unsupportedIf(rules.reasons && thinks && (body[param] ?? 1) !== 1, param);
  const flex = body.service_tier === 'flex';
  invalidIf(flex && rules.neverReasons, 'Flex is not available for this model.', { param: 'service_tier' });
  const used = {
    prompt_cache_breakpoint: messages.some(({ mark }) => mark),
    prompt_cache_options: body.prompt_cache_options,
  };
  for (const [param, isUsed] of Object.entries(used))
    invalidIf(isUsed && !rules.breakpoints, `${param} is not supported on this model`, {
      param,
      code: 'invalid_parameter',
    });

  const head = [...functions, ...(format?.schema ? [format] : [])].map((each) => block('tools', JSON.stringify(each)));
  const blocks = [...head, ...messages];
  const seed = [body.model, body.prompt_cache_key, body.parallel_tool_calls ?? true, effort, verbosity];
  return {
    body,
    model: body.model,
    stream: body.stream,
    rules,
    blocks,
    cap: cap ?? undefined,
    flex,
    // Undefined for a model of unknown kind, which thinks if the script says so.
    thinks: rules.reasons || rules.neverReasons ? thinks : undefined,
    forbidsTools: body.tool_choice === 'none',
    caching: rules.breakpoints
      ? breakpointCaching(seed, blocks, body.prompt_cache_options)
      : automaticCaching(seed, blocks),
  };
}

/** A system message counts as a developer message (assumed). */
export const blocksOfParts = (role, parts) =>
  parts.map(({ text, prompt_cache_breakpoint: mark }, i) =>
    block(role === 'system' ? 'developer' : role, text, { mark, ends: i === parts.length - 1 }),
  );
