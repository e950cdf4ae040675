import type { Manifest } from '../../../contracts/manifest.ts';
import { unitLimits } from '../../../plan/units.ts';

/** Smaller units make a change cheaper to audit again, and larger ones repeat the prompt less often. */
export const UNIT_FILES = 16;
const MAX_RELATED_TOKENS = 16_000;
const MAX_WHOLE_TOKENS = 32_000;
/** A call is sent only if its worst case fits, which is about four times its size. So a small budget gets small calls. */
const UNITS_A_BUDGET = 20;
const WHOLES_A_BUDGET = 8;
const MIN_TOKENS = 2000;

/** How many tokens of source one agent is shown. It follows from the launch alone, so a raised budget changes no task. */
export function sizesOf({ request, models, limits: { budget } }: Manifest) {
  const model = models?.explore[0];
  const window = model?.contextTokens ?? Infinity;
  const affordable = Math.min(budget.tokens ?? Infinity, (1e6 * (budget.usd ?? Infinity)) / (model?.price?.input ?? 0));
  const share = Math.max(MIN_TOKENS, affordable / UNITS_A_BUDGET);
  const unit = unitLimits(request.unitFiles, model);
  return {
    affordable,
    unit: { ...unit, tokens: Math.min(unit.tokens, share) },
    related: Math.min(MAX_RELATED_TOKENS, window / 8, share),
    whole: Math.min(MAX_WHOLE_TOKENS, window / 4, affordable / WHOLES_A_BUDGET),
  };
}

/** Whether its depth is standard or deep. */
export function isThorough({ depth = 'quick' }: Manifest): boolean {
  return depth !== 'quick';
}
