import { z } from 'zod';
import { fieldsOf, isRecord } from '../../contracts/protocol/fields.ts';
import { BadAnswer, ServerError } from '../http/faults.ts';
import { writeChatRequest } from './chat-request.ts';
import { isWholeObject } from './tool-calls.ts';
import { type Answer, parseEvent, type TokenCounts, type Transport, unfinished } from './transport.ts';

export const chat: Transport = { path: '/chat/completions', write: writeChatRequest, read, isOutput };

const Count = z.int().min(0).nullish().catch(undefined);
const Dollars = z.number().min(0).nullish().catch(undefined);

const CallDelta = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish().catch(undefined),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
type CallDelta = z.infer<typeof CallDelta>;

const Delta = z.looseObject({
  content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
  refusal: z.string().nullish(),
  tool_calls: z.array(CallDelta).nullish(),
});
type Delta = z.infer<typeof Delta>;

const Usage = z.object({
  prompt_tokens: Count,
  completion_tokens: Count,
  total_tokens: Count,
  prompt_tokens_details: z.object({ cached_tokens: Count, cache_write_tokens: Count }).nullish(),
  prompt_cache_hit_tokens: Count,
  cost: Dollars,
  is_byok: z.boolean().nullish().catch(undefined),
  cost_details: z.object({ upstream_inference_cost: Dollars }).nullish().catch(undefined),
});

/** A chunk of a stream, or a whole completion. */
const Chunk = z.object({
  choices: z
    .array(
      z.object({
        delta: Delta.nullish(),
        message: Delta.nullish(),
        finish_reason: z.string().nullish(),
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
  usage: Usage.nullish().catch(undefined),
  service_tier: z.string().nullish().catch(undefined),
});

interface DraftCall {
  index?: number | null;
  name: string;
  arguments: string;
  /** The id, and the fields that only the server understands. */
  extra: Record<string, unknown>;
}

interface Draft extends Pick<Answer, 'tokens' | 'tier' | 'costUsd'> {
  text: string;
  refusal: string;
  calls: DraftCall[];
  /** What only the server understands, such as its reasoning. */
  fields: Record<string, unknown>;
  finish?: string;
}

async function read(events: AsyncIterable<unknown>): Promise<Answer> {
  const draft: Draft = { text: '', refusal: '', calls: [], fields: {} };
  for await (const event of events) {
    const { choices, usage, service_tier } = parseEvent(Chunk, event);
    const choice = choices?.[0];
    if (choice?.error) throw new ServerError({ error: choice.error });
    const delta = choice?.delta ?? choice?.message;
    if (delta) addDelta(draft, delta, !choice?.delta);
    if (usage) draft.tokens = tokensOf(usage) ?? draft.tokens;
    if (usage) draft.costUsd = costOf(usage) ?? draft.costUsd;
    draft.tier = service_tier ?? draft.tier;
    draft.finish = choice?.finish_reason || draft.finish || (choice?.message && !choice.delta ? 'stop' : undefined);
  }
  const { text, refusal, calls, fields, tokens, tier, costUsd } = draft;
  const extras = calls.map(({ extra }) => extra);
  return {
    text: text || refusal,
    calls: calls.map((call) => ({ name: call.name, arguments: call.arguments })),
    native: [fields, ...extras].some((each) => Object.keys(each).length > 0) ? { fields, calls: extras } : undefined,
    end: endOf(draft),
    tokens,
    tier,
    costUsd,
  };
}

/** A stream opens with a delta that holds only the role. */
function isOutput({ choices }: Record<string, unknown>): boolean {
  const { delta, message } = fieldsOf(Array.isArray(choices) && choices[0]);
  const { role: _role, ...said } = fieldsOf(delta ?? message);
  return Object.values(said).some((value) => (Array.isArray(value) ? value.length > 0 : value));
}

function addDelta(draft: Draft, delta: Delta, whole: boolean): void {
  const { content, refusal, tool_calls, role: _role, annotations: _annotations, ...fields } = delta;
  draft.text += Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
  draft.refusal += refusal ?? '';
  for (const [name, value] of Object.entries(fields)) {
    if (value != null) draft.fields[name] = join(draft.fields[name], value);
  }
  for (const part of tool_calls ?? []) {
    const { index, id, type: _type, function: named, ...extra } = part;
    const known = whole ? undefined : continuedCall(draft.calls, part);
    const call = known ?? { index, name: '', arguments: '', extra: {} };
    if (!known) draft.calls.push(call);
    call.name ||= named?.name ?? '';
    const piece = named?.arguments ?? '';
    call.arguments += typeof piece === 'string' ? piece : JSON.stringify(piece);
    Object.assign(call.extra, extra, id && { id });
  }
}

/** Some servers send no index, and some send 0 for every call: then a name after whole arguments opens a new one. */
function continuedCall(calls: DraftCall[], { index, id, function: named }: CallDelta): DraftCall | undefined {
  const byId = id ? calls.findLast((call) => call.extra.id === id) : undefined;
  const last = index == null ? (byId ?? calls.at(-1)) : calls.findLast((call) => call.index === index);
  if (!last?.name || !named?.name) return last;
  const otherId = Boolean(id && last.extra.id && id !== last.extra.id);
  if (otherId || named.name !== last.name) return undefined;
  return isWholeObject(last.arguments) && (named.arguments || index == null) ? undefined : last;
}

/** Puts the streamed pieces of a field together as a plain answer would have given it. */
function join(before: unknown, piece: unknown): unknown {
  if (typeof before === 'string' && typeof piece === 'string') return before + piece;
  if (Array.isArray(before) && Array.isArray(piece)) return piece.reduce(joinDetail, before);
  return isRecord(before) && isRecord(piece) ? { ...before, ...piece } : piece;
}

/** OpenRouter streams a reasoning block as many entries, and the signature at its end covers the whole text. */
function joinDetail(details: unknown[], piece: unknown): unknown[] {
  const [last, next] = [fieldsOf(details.at(-1)), fieldsOf(piece)];
  const field = next.type === 'reasoning.text' ? 'text' : next.type === 'reasoning.summary' ? 'summary' : undefined;
  if (field && last.type === next.type && last.index === next.index && !last.signature) {
    Object.assign(last, next, { [field]: `${last[field] ?? ''}${next[field] ?? ''}` });
  } else {
    details.push(piece);
  }
  return details;
}

function endOf({ finish, refusal }: Draft): Answer['end'] {
  if (!finish) throw unfinished();
  if (/^(error|abort|insufficient_system_resource)$/.test(finish))
    throw new BadAnswer(`gave up its answer (${finish})`);
  if (refusal || /^(content_filter|refusal|safety)/i.test(finish)) return 'refusal';
  return /length|max_tokens/i.test(finish) ? 'length' : 'complete';
}

function tokensOf(usage: z.infer<typeof Usage>): TokenCounts | undefined {
  const inputTokens = usage.prompt_tokens;
  if (!inputTokens) return undefined;
  return {
    inputTokens,
    cachedInputTokens: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? 0,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? undefined,
    // Gemini bills its thinking as output, yet counts it only in the total.
    outputTokens: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - inputTokens),
  };
}

/** With the user's own key at the provider behind it, OpenRouter's `cost` is only its fee. */
function costOf({ cost, is_byok, cost_details }: z.infer<typeof Usage>): number | undefined {
  if (cost == null) return undefined;
  return cost + ((is_byok && cost_details?.upstream_inference_cost) || 0);
}
