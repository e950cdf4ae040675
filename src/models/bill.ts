import type { Bill, ClaimStep, FailureStep, ReplyStep, Step } from '../contracts/journal.ts';
import type { CallUsage, PinnedModel } from '../contracts/model.ts';
import { minus, NOTHING, plus, type Spend } from '../contracts/protocol/spending.ts';
import type { Usage } from '../contracts/report.ts';
import { costUsd } from './prices.ts';

/** A claim, and what came of it. One with no answer was in flight when its host stopped, or still is. */
export interface Call {
  model: PinnedModel;
  claim: ClaimStep;
  answer?: ReplyStep | FailureStep;
}

export const NO_USAGE: Usage = {
  calls: 0,
  reusedCalls: 0,
  estimatedCalls: 0,
  inputTokens: 0,
  cachedInputTokens: 0,
  outputTokens: 0,
  costUsd: 0,
};

export function callsIn(steps: readonly Step[]): Call[] {
  const calls: Call[] = [];
  const claims = steps.filter((step) => step.type === 'claim');
  let model = steps.find((step) => step.type === 'open')?.model;
  let open: Call | undefined;
  for (const step of steps) {
    if (step.type === 'open') model = step.model;
    if (step.type === 'claim' && model) {
      open = { model, claim: step };
      calls.push(open);
    }
    // A damaged entry may have held a claim. It counts as the journal's costliest, unless its answer follows.
    if (step.type === 'damage') {
      const [costliest] = claims.toSorted((a, b) => b.worst.tokens - a.worst.tokens);
      const epoch = (calls.at(-1)?.claim ?? claims[0])?.epoch ?? 1;
      open = costliest && model && { model, claim: { ...costliest, epoch, request: '' } };
      if (open) calls.push(open);
    }
    if ((step.type === 'reply' || step.type === 'failure') && open) open.answer = step;
  }
  return calls;
}

export function billOf(steps: readonly Step[]): Bill {
  const calls = callsIn(steps);
  const byModel: Bill['byModel'] = {};
  for (const call of calls) byModel[call.model.name] = addUsage(byModel[call.model.name] ?? NO_USAGE, usageOf(call));
  for (const { model, tokens, usd } of embeddingsIn(steps)) {
    byModel[model] = addUsage(byModel[model] ?? NO_USAGE, {
      ...NO_USAGE,
      calls: 1,
      estimatedCalls: 1,
      inputTokens: tokens,
      costUsd: usd,
    });
  }
  const damage = steps.flatMap((step) => (step.type === 'damage' ? step.key : []));
  return { charged: chargedIn(steps), byModel, ...(damage.length > 0 && { damage }) };
}

/** What a bill charges beyond what its calls are counted to have used. */
export function unusedOf({ charged, byModel }: Bill): Spend {
  return Object.values(byModel).map(spendOf).reduce(minus, charged);
}

/** What an attempt tells the workflow of its epoch. */
export function chargesIn(steps: readonly Step[], epoch: number): { charged: Spend; unused: Spend } {
  const calls = callsIn(steps).filter(({ claim }) => claim.epoch === epoch);
  const unused = calls.map((call) => minus(chargeOf(call), spendOf(usageOf(call)))).reduce(plus, NOTHING);
  return { charged: chargedIn(steps, epoch), unused };
}

function spendOf({ inputTokens, outputTokens, costUsd }: Usage): Spend {
  return { tokens: inputTokens + outputTokens, usd: costUsd ?? 0 };
}

/** In one epoch, or in all. */
export function chargedIn(steps: readonly Step[], epoch?: number): Spend {
  const counts = (step: { epoch: number }) => step.epoch === (epoch ?? step.epoch);
  const calls = callsIn(steps).filter(({ claim }) => counts(claim));
  const embeddings = embeddingsIn(steps)
    .filter(counts)
    .map(({ tokens, usd }) => ({ tokens, usd: usd ?? 0 }));
  return [...calls.map(chargeOf), ...embeddings].reduce(plus, NOTHING);
}

function embeddingsIn(steps: readonly Step[]) {
  return steps.filter((step) => step.type === 'embedding');
}

/** A token covers at least one byte, so a request's size in bytes will always do for `inputTokens`. */
export function worstCase(model: PinnedModel, inputTokens: number, maxOutputTokens: number): Spend {
  const usd = costUsd(model.price, { inputTokens, cachedInputTokens: 0, outputTokens: maxOutputTokens });
  return { tokens: inputTokens + maxOutputTokens, usd: usd ?? 0 };
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    reusedCalls: a.reusedCalls + b.reusedCalls,
    estimatedCalls: a.estimatedCalls + b.estimatedCalls,
    inputTokens: a.inputTokens + b.inputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}

export function usageOf({ model, claim, answer }: Call): Usage {
  if (answer?.type === 'failure' && !answer.billed) return NO_USAGE;
  if (answer?.type === 'reply' && answer.reusedFrom) return { ...NO_USAGE, reusedCalls: 1 };
  const {
    estimated,
    cacheWriteTokens: _written,
    ...used
  } = answer?.type === 'reply' ? answer.usage : likelyUsage(model, claim);
  return { ...used, calls: 1, reusedCalls: 0, estimatedCalls: estimated ? 1 : 0 };
}

function likelyUsage(model: PinnedModel, { inputTokens }: ClaimStep): CallUsage {
  const tokens = { inputTokens, cachedInputTokens: 0, outputTokens: 0 };
  return { ...tokens, costUsd: costUsd(model.price, tokens), estimated: true };
}

/** For the budget, a call that may have been billed and told us nothing counts at its worst. */
function chargeOf(call: Call): Spend {
  const { claim, answer } = call;
  if (!answer || (answer.type === 'failure' && answer.billed)) return claim.worst;
  return spendOf(usageOf(call));
}
