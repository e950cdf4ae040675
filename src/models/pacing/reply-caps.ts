import { sum } from '../../contracts/collections.ts';
import type { PinnedModel } from '../../contracts/model.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { isAboveLimit } from '../classify.ts';
import type { ServerError } from '../http/faults.ts';

const REMEMBERED_REPLIES = 40;
const LEAST_TOKENS = 2048;
export const AMPLE_TOKENS = 4096;
/** Until a model has replied, it may be one that thinks at length. */
export const UNTRIED_TOKENS = 16_384;
/** Under a limit on tokens a minute, a cap takes about this share of it, unless replies need more. */
const LIMIT_SHARE = 1 / 64;
/** The provider's estimate of a prompt differs from Muster's. */
const INPUT_SLACK = 1.25;

/** Bounds for the cap on one reply, in tokens. */
export interface CapRange {
  least: number;
  most: number;
}

/** How much room one model's replies need, and how much its rate limit leaves them. */
export class ReplyCaps {
  /** The limit on tokens a minute against which a cap counts, once known. */
  limit?: number;
  private wasRefusedTokens = false;
  private readonly sizes: number[] = [];

  /** `floor` is the lowest cap that the provider takes. */
  constructor(readonly floor = 0) {}

  noteReply(outputTokens: number): void {
    if (this.sizes.push(outputTokens) > REMEMBERED_REPLIES) this.sizes.shift();
  }

  noteRefusal({ status, message }: ServerError): void {
    const named = /\bLimit:? (\d+)/.exec(message)?.[1];
    if (named && isAboveLimit(message)) this.limit = Number(named);
    // Bedrock counts the cap too, and sends no headers.
    this.wasRefusedTokens ||= status === 429 && /too many tokens|tokens per min|token rate limit/i.test(message);
  }

  get mean(): number {
    return sum(this.sizes, (size) => size) / (this.sizes.length || 1);
  }

  /** Room for nine in ten of the latest replies. Undefined before the first. */
  get usual(): number | undefined {
    const size = this.sizes.toSorted((a, b) => a - b)[Math.floor(this.sizes.length * 0.9)];
    return size === undefined ? undefined : Math.max(LEAST_TOKENS, Math.ceil(size * 1.25));
  }

  /** Room for twice the longest of them. */
  get ample(): number {
    return this.sizes.length > 0 ? Math.max(AMPLE_TOKENS, 2 * Math.max(...this.sizes)) : UNTRIED_TOKENS;
  }

  /** The highest cap that the provider can take with this much input. */
  highest(model: PinnedModel, inputTokens: number): number {
    const left = Math.floor((this.limit ?? Infinity) - inputTokens * INPUT_SLACK);
    return Math.min(model.maxOutputTokens, Math.max(LEAST_TOKENS, this.floor, left));
  }

  choose(model: PinnedModel, inputTokens: number, { least, most }: CapRange): number {
    const share = this.limit ? Math.floor(this.limit * LIMIT_SHARE) : this.wasRefusedTokens ? 0 : Infinity;
    return Math.min(most, this.highest(model, inputTokens), Math.max(least, this.floor, this.ample, share));
  }
}

/** Claude refuses a cap that leaves no room above the thinking that was asked for. */
export function floorFor({ thinking, reasoning }: Record<string, unknown> = {}): number {
  const asked = fieldsOf(thinking).budget_tokens ?? fieldsOf(reasoning).max_tokens;
  return typeof asked === 'number' ? asked + LEAST_TOKENS : 0;
}
