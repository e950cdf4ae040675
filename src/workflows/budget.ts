import { type Budget, fits, NOTHING, type Pause, plus, type RunState, type Spend } from '../contracts/protocol.ts';

/** A new agent starts only with room for a few calls, so that a small budget finishes some units and not starts many. */
const CALLS_A_LEASE = 3;
const MEASURES = ['tokens', 'usd'] as const;

/** Lends agents the part of the budget that is neither spent nor lent. */
export class BudgetPool {
  private readonly leases = new Map<number, Spend>();

  constructor(private readonly state: RunState) {}

  /** What is free, in each measure that has a ceiling. */
  private get free(): Budget {
    const taken = [...this.leases.values()].reduce(plus, this.state.spent);
    return mapBudget(this.state.limits.budget, (ceiling, measure) => Math.max(0, ceiling - taken[measure]));
  }

  affords(call: Spend): boolean {
    return fits(call, this.free);
  }

  /** Returns how high the agent's charges may now go. */
  lend(index: number, charged: Spend, call: Spend): Budget {
    const { concurrency } = this.state.limits;
    const slotsLeft = Math.max(1, concurrency - this.leases.size);
    const lease = mapBudget(this.free, (free, measure) =>
      Math.min(free, Math.max(free / slotsLeft, CALLS_A_LEASE * call[measure])),
    );
    this.leases.set(index, { ...NOTHING, ...lease });
    return mapBudget(lease, (amount, measure) => charged[measure] + amount);
  }

  settle(index: number, cost: Spend): void {
    this.leases.delete(index);
    this.state.spent = plus(this.state.spent, cost);
  }

  /** For an agent whose journal cannot be read: it may have used all that it was lent. */
  leaseOf(index: number): Spend {
    return this.leases.get(index) ?? NOTHING;
  }

  exhausted(call: Spend): Pause {
    const { run, spent, limits } = this.state;
    const inTokens = call.tokens > (this.free.tokens ?? Infinity);
    const [flag, measure] = inTokens ? (['--budget-tokens', 'tokens'] as const) : (['--budget-usd', 'usd'] as const);
    const show = (amount = 0) => (inTokens ? `${Math.ceil(amount)} tokens` : `$${amount.toFixed(amount < 1 ? 4 : 2)}`);
    const message =
      `The budget of ${show(limits.budget[measure])} is used up: ${show(spent[measure])} spent, and the next call ` +
      `could take ${show(call[measure])}. Raise it with \`muster resume ${run} ${flag} N\`.`;
    return { cause: 'budget', message };
  }
}

function mapBudget(budget: Budget, map: (amount: number, measure: keyof Spend) => number): Budget {
  const mapped: Budget = {};
  for (const measure of MEASURES) {
    const amount = budget[measure];
    if (amount !== undefined) mapped[measure] = map(amount, measure);
  }
  return mapped;
}
