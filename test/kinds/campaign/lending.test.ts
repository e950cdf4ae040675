import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isOver, nextLoan, shortfallOf } from '../../../src/kinds/campaign/workflow/lending.ts';

const Campaign = fc.record({
  /** For each repository, the costs of its calls. */
  calls: fc.array(fc.array(fc.integer({ min: 1, max: 500 }), { maxLength: 12 }), { minLength: 1, maxLength: 30 }),
  tokens: fc.integer({ min: 1, max: 60_000 }),
  concurrency: fc.integer({ min: 1, max: 40 }),
  turns: fc.infiniteStream(fc.nat()),
});

test('loans never pass the limits, and the campaign stops short only when a call does not fit all that is left', () => {
  const property = fc.property(Campaign, ({ calls, tokens, concurrency, turns }) => {
    const limits = { concurrency, budget: { tokens } };
    const members = calls.map((costs, n) => ({
      name: `r${n}`,
      sent: 0,
      spent: { tokens: 0, usd: 0 },
      costs: [...costs],
    }));
    const total = (amountOf) => members.reduce((sum, member) => sum + amountOf(member), 0);
    for (let round = 0; ; round++) {
      expect(round).toBeLessThan(2000);
      for (let next = nextLoan(members, limits, false); next; next = nextLoan(members, limits, false))
        Object.assign(next[0], { loan: next[1], status: 'running', pause: undefined });
      expect(total(({ loan }) => loan?.concurrency ?? 0)).toBeLessThanOrEqual(concurrency);
      expect(total(({ loan, spent }) => loan?.ceiling.tokens ?? spent.tokens)).toBeLessThanOrEqual(tokens + 1e-6);

      const atWork = members.filter(({ loan }) => loan);
      const member = atWork[turns.next().value % atWork.length];
      if (!member) break;
      const spent = { ...member.spent };
      while (spent.tokens + member.costs[0] <= member.loan.ceiling.tokens + 1e-6) spent.tokens += member.costs.shift();
      const short = { status: 'paused', pause: { cause: 'budget' }, shortOf: shortfallOf(member, spent) };
      Object.assign(member, member.costs.length > 0 ? short : { status: 'complete' }, { spent, loan: undefined });
    }
    const left = tokens - total(({ spent }) => spent.tokens);
    const begun = members.filter((member) => member.status && !isOver(member));
    expect(members.every(isOver) || begun.length > 0).toBe(true);
    for (const { costs } of begun) expect(costs[0]).toBeGreaterThan(left - 1e-3);
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});
