import type { z } from 'zod';
import type { AssistantMessage, ModelRequest, ToolCall } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { BadAnswer } from '../http/faults.ts';
import type { Form } from './form.ts';

/** One wire format: how a request is written, and how the answer's events are read. */
export interface Transport {
  path: string;
  /** The free route that counts a request's input, and the fields of the body that it takes. */
  counting?: { path: string; fields: string[] };
  write(request: TransportRequest): Record<string, unknown>;
  read(events: AsyncIterable<unknown>): Promise<Answer>;
  /** Whether an event shows the model at work, and does not merely acknowledge the request or report an error. */
  isOutput(event: Record<string, unknown>): boolean;
}

export interface TransportRequest extends ModelRequest {
  model: string;
  maxOutputTokens: number;
  capField: Form['capField'];
  marksCache: boolean;
  /** A JSON schema for the reply's text. */
  replySchema?: Record<string, unknown>;
  /** Names the provider, model and transport. Only native data of the same origin may be sent back. */
  origin: string;
}

/** A reply as the server gave it. */
export interface Answer {
  text: string;
  calls: ToolCall[];
  native?: Record<string, unknown>;
  end: 'complete' | 'length' | 'refusal';
  /** Why, where the server says. */
  refusal?: string;
  tokens?: TokenCounts;
  /** The tier that served it, and what it cost in dollars, where the server says. */
  tier?: string | null;
  costUsd?: number;
}

export interface TokenCounts {
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteTokens?: number;
  outputTokens: number;
}

export function nativeOf(message: AssistantMessage, origin: string): Record<string, unknown> {
  const native = fieldsOf(message.native);
  return native.origin === origin ? native : {};
}

/** Gives out a conversation's call ids: the server's own, which its signatures may cover, unless missing or taken. */
export function callIds(): (given: unknown) => string {
  const taken = new Set<string>();
  return (given) => {
    let id = typeof given === 'string' ? given : '';
    // Nine letters and digits: the only form that Mistral's templates take.
    for (let n = taken.size; !id || taken.has(id); n++) id = `call${String(n).padStart(5, '0')}`;
    taken.add(id);
    return id;
  };
}

export function parseEvent<T>(schema: z.ZodType<T>, event: unknown): T {
  const parsed = schema.safeParse(event);
  if (parsed.success) return parsed.data;
  throw new BadAnswer(`sent an answer with an unexpected ${parsed.error.issues[0]?.path.join('.') || 'shape'}`);
}

export function unfinished(): BadAnswer {
  return new BadAnswer('closed its answer before the end');
}

/** Ends a prefix that OpenAI is to cache. It marks the end of the last message by itself. */
export const BREAKPOINT = { prompt_cache_breakpoint: { mode: 'explicit' } };
