export interface Spend {
  tokens: number;
  usd: number;
}

/** A ceiling in either measure, or in both. */
export type Budget = Partial<Spend>;

export const NOTHING: Spend = { tokens: 0, usd: 0 };

export function plus(a: Spend, b: Spend): Spend {
  return { tokens: a.tokens + b.tokens, usd: a.usd + b.usd };
}

export function minus(a: Spend, b: Spend): Spend {
  return { tokens: a.tokens - b.tokens, usd: a.usd - b.usd };
}

export function fits(spend: Spend, budget: Budget): boolean {
  // Sums of prices pick up rounding errors, which must not turn a lease of exactly one call into too little.
  return spend.tokens <= (budget.tokens ?? Infinity) && spend.usd <= (budget.usd ?? Infinity) + 1e-9;
}
