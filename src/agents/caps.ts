// The cap on a reply under a budget. A high cap holds budget back from other agents, and a cut-off reply buys nothing.

import type { PinnedModel } from '../contracts/model.ts';
import { type Budget, minus, type Spend } from '../contracts/protocol/spending.ts';
import { callsIn, chargedIn, worstCase } from '../models/bill.ts';
import { AMPLE_TOKENS, type CapRange, UNTRIED_TOKENS } from '../models/pacing/reply-caps.ts';
import type { CallContext } from './ask-model.ts';

const MIN_TOKENS = 1024;
/** The share of a budget that a reply may hold back without having shown a need for it. */
const REPLY_SHARE = 0.1;
/** The same, before the model's first reply. */
const UNTRIED_SHARE = 0.25;
const RISE_AFTER_CUT = 4;

/** The lowest cap that is worth paying for, and the highest that the lease covers. If they cross, the lease is too small. */
export function capRange(model: PinnedModel, inputTokens: number, { call, journal, models }: CallContext): CapRange {
  const { floor, usual, ample } = models.repliesOf(model);
  const last = callsIn(journal.steps).findLast(({ answer }) => answer?.type === 'reply');
  const wasCut = last?.answer?.type === 'reply' && last.answer.discarded;
  const least = Math.max(
    floor,
    usual ?? Math.min(UNTRIED_TOKENS, shareOf(model, call.budget, UNTRIED_SHARE)),
    wasCut ? RISE_AFTER_CUT * last.claim.maxOutputTokens : 0,
  );
  const { tokens = Infinity, usd = Infinity } = call.ceiling;
  const left = minus({ tokens, usd }, chargedIn(journal.steps, call.epoch));
  const affordable = outputFor(left, model, inputTokens);
  // A lost call is charged at its worst case, so one call takes the whole lease only if it must.
  const wanted = Math.max(least, ample, Math.floor(affordable / 2), shareOf(model, call.budget, REPLY_SHARE));
  return {
    least: Math.min(model.maxOutputTokens, least),
    most: Math.min(model.maxOutputTokens, wanted, affordable),
  };
}

/** The cap by which a first call is reckoned when its batch is planned. An agent that needs more asks for it. */
export function plannedCap(model: PinnedModel, budget: Budget): number {
  return Math.min(model.maxOutputTokens, AMPLE_TOKENS, shareOf(model, budget, REPLY_SHARE));
}

function shareOf(model: PinnedModel, { tokens = Infinity, usd = Infinity }: Budget, share: number): number {
  return Math.max(MIN_TOKENS, outputFor({ tokens: tokens * share, usd: usd * share }, model, 0));
}

/** How many tokens of output this much pays for, after the input. Negative if it does not pay for that. */
function outputFor(spend: Spend, model: PinnedModel, inputTokens: number): number {
  const input = worstCase(model, inputTokens, 0);
  const usdPerToken = (worstCase(model, inputTokens, 1e6).usd - input.usd) / 1e6;
  // As in `fits`, rounding must not turn a lease of exactly one call into too little.
  return Math.floor(Math.min(spend.tokens - input.tokens, (spend.usd - input.usd + 1e-9) / usdPerToken));
}
