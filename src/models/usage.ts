import { sum } from '../contracts/collections.ts';
import type { CallUsage, Message, ModelRequest, Price } from '../contracts/model.ts';
import { estimateTokens } from '../contracts/tokens.ts';
import { costUsd, FLEX_SHARE } from './prices.ts';
import type { Answer } from './transports/transport.ts';

/** Below any real window, and below the system prompt and tools, which a server that drops messages keeps. */
const MIN_CLIPPED_TOKENS = 600;
/** No tokenizer packs text this tightly, once runs of one character are counted as one. */
const IMPOSSIBLE_CHARS_PER_TOKEN = 8;
/** Tighter than code ever is, though prose may be. */
const UNLIKELY_CHARS_PER_TOKEN = 4.5;
const WINDOW_SLACK_TOKENS = 8;
const SMALLEST_WINDOW_TOKENS = 2048;

export function measureUsage(answer: Answer, request: ModelRequest, price: Price | null): CallUsage {
  const { text, calls, native, tokens } = answer;
  const inputTokens = tokens?.inputTokens ?? estimate(request);
  // A refusal can truly have no output. Elsewhere a zero is a server that does not count.
  const isCounted = tokens !== undefined && (tokens.outputTokens > 0 || answer.end === 'refusal');
  const counts = {
    inputTokens,
    cachedInputTokens: Math.min(tokens?.cachedInputTokens ?? 0, inputTokens),
    ...(tokens?.cacheWriteTokens !== undefined && { cacheWriteTokens: tokens.cacheWriteTokens }),
    outputTokens: isCounted ? tokens.outputTokens : estimate([text, calls, native]),
  };
  const listed = costUsd(price, counts);
  const cost = listed && listed * (answer.tier === 'flex' ? FLEX_SHARE : 1);
  return { ...counts, costUsd: answer.costUsd ?? cost, estimated: !isCounted };
}

/**
 * Whether the server counted too few tokens to have read the whole prompt. It cuts a prompt down to its window or
 * half of that, which is a power of two, or else drops whole messages, which leaves any count.
 */
export function looksClipped(request: ModelRequest, inputTokens: number): boolean {
  const atWindow = isAtWindow(inputTokens);
  // A tiny or a round figure is a placeholder from a server that does not count.
  if (inputTokens < MIN_CLIPPED_TOKENS || (inputTokens % 50 === 0 && !atWindow)) return false;
  const mostChars = inputTokens * (atWindow ? UNLIKELY_CHARS_PER_TOKEN : IMPOSSIBLE_CHARS_PER_TOKEN);
  const texts = [request.system, ...request.messages.flatMap(textsOf)];
  return lengthOf(texts) > mostChars && lengthOf(texts.map((text) => text.replace(/(.)\1+/gs, '$1'))) > mostChars;
}

/** Such a count needs no second opinion. Any other may be the one figure that a server gives for every prompt. */
export function isRealWindow(inputTokens: number): boolean {
  return isAtWindow(inputTokens) && inputTokens >= SMALLEST_WINDOW_TOKENS - WINDOW_SLACK_TOKENS;
}

function isAtWindow(inputTokens: number): boolean {
  return Math.abs(inputTokens - 2 ** Math.round(Math.log2(inputTokens))) <= WINDOW_SLACK_TOKENS;
}

function textsOf(message: Message): string[] {
  if (message.role === 'tool') return message.outputs;
  return message.role === 'user' ? [message.text] : [];
}

function lengthOf(texts: string[]): number {
  return sum(texts, ({ length }) => length);
}

function estimate(value: unknown): number {
  return estimateTokens(Buffer.byteLength(JSON.stringify(value)));
}
