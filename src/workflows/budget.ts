import { patched } from '@temporalio/workflow';
import type { AgentSlot } from '../contracts/protocol/fan-out.ts';
import type { Pause, RunState } from '../contracts/protocol/run-state.ts';
import { type Budget, fits, NOTHING, plus, type Spend } from '../contracts/protocol/spending.ts';

/**
 * A lease, in worst cases of one call, each several times what a call takes. So it lasts for a few turns, and a small
 * budget finishes some units rather than starting many.
 */
const CALLS_A_LEASE = 1.5;
/** For histories without the patch. */
const UNPATCHED_CALLS_A_LEASE = 3;
const MEASURES = ['tokens', 'usd'] as const;

export const SHORT_OF_A_LOAN: Pause = { cause: 'budget', message: "It waits for its share of the campaign's limits." };

/** Lends agents the part of the budget that is neither spent nor lent. */
export class BudgetPool {
  private readonly leases = new Map<AgentSlot, Spend>();

  constructor(private readonly state: RunState) {}

  /** What is free, in each measure that has a ceiling, for an agent that `leaves` a share of the budget to others. */
  private free(leaves = 0): Budget {
    const taken = [...this.leases.values()].reduce(plus, this.state.spent);
    return mapBudget(this.state.loan?.ceiling ?? this.state.limits.budget, (ceiling, measure) =>
      Math.max(0, ceiling * (1 - leaves) - taken[measure]),
    );
  }

  affords(call: Spend, leaves: number): boolean {
    return fits(call, this.free(leaves));
  }

  /** Returns how high the agent's charges may now go. */
  lend(slot: AgentSlot, call: Spend, leaves: number): Budget {
    const { concurrency } = this.state.limits;
    const slotsLeft = Math.max(1, concurrency - this.leases.size);
    const lease = mapBudget(this.free(leaves), (free, measure) => {
      const calls = patched('close-leases') ? CALLS_A_LEASE : UNPATCHED_CALLS_A_LEASE;
      return Math.min(free, Math.max(free / slotsLeft, calls * call[measure]));
    });
    this.leases.set(slot, { ...NOTHING, ...lease });
    return mapBudget(lease, (amount, measure) => slot.charged[measure] + amount);
  }

  restore(slot: AgentSlot, lease: Spend): void {
    this.leases.set(slot, lease);
  }

  settle(slot: AgentSlot, cost: Spend): void {
    this.leases.delete(slot);
    this.state.spent = plus(this.state.spent, cost);
  }

  leaseOf(slot: AgentSlot): Spend {
    return this.leases.get(slot) ?? NOTHING;
  }

  exhausted(call: Spend): Pause {
    const { run, spent, limits, parent } = this.state;
    if (parent) return SHORT_OF_A_LOAN;
    const inTokens = call.tokens > (this.free().tokens ?? Infinity);
    const [flag, measure] = inTokens ? (['--budget-tokens', 'tokens'] as const) : (['--budget-usd', 'usd'] as const);
    const show = (amount = 0) => (inTokens ? `${Math.ceil(amount)} tokens` : `$${amount.toFixed(amount < 1 ? 4 : 2)}`);
    const message =
      `The budget of ${show(limits.budget[measure])} is used up: ${show(spent[measure])} spent, and the next call ` +
      `could take ${show(call[measure])}. Raise it with \`muster resume ${run} ${flag} N\`.`;
    return { cause: 'budget', message };
  }
}

export function mapBudget(budget: Budget, map: (amount: number, measure: keyof Spend) => number): Budget {
  const mapped: Budget = {};
  for (const measure of MEASURES) {
    const amount = budget[measure];
    if (amount !== undefined) mapped[measure] = map(amount, measure);
  }
  return mapped;
}
