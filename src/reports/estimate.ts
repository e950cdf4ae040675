import { counted, sum } from '../contracts/collections.ts';
import type { Estimate } from '../contracts/estimate.ts';
import type { Budget } from '../contracts/protocol/spending.ts';
import { formatCompact, formatNumber, formatUsd } from './text.ts';

type Figures = Pick<Estimate, 'likely' | 'least' | 'most'>;

export function describeTokens({ likely, least, most }: Figures): string {
  return `${formatCompact(likely.tokens)} tokens (${formatCompact(least.tokens)} to ${formatCompact(most.tokens)})`;
}

/** Dollars first, where the price is known. */
export function describeFigures(figures: Figures): string {
  const { likely, least, most } = figures;
  if (likely.usd === null) return `about ${describeTokens(figures)}`;
  return `about ${formatUsd(likely.usd)} (${formatUsd(least.usd)} to ${formatUsd(most.usd)}), for ${describeTokens(figures)}`;
}

export function describeBasis({ runs, stages }: Estimate['basis']): string {
  const reused = Math.round(sum(stages, ({ reusedAgents }) => reusedAgents));
  return [
    runs.length > 0
      ? `This rests on the plan, and on ${counted(runs.length, 'earlier run')}.`
      : 'This rests on the plan and on defaults, since no earlier run shows how the model works.',
    ...(reused > 0 ? [`The replies of ${counted(reused, 'agent')} would be reused, at no cost.`] : []),
    'Only a budget is a ceiling.',
  ].join(' ');
}

/** A sentence if the budget is below the least that the run is likely to take. */
export function warnOfBudget({ least, most }: Figures, budget: Budget): string[] {
  const warn = (
    ceiling: number | undefined,
    low: number | null,
    high: number | null,
    show: (amount: number) => string,
  ) =>
    ceiling !== undefined && low !== null && ceiling < low
      ? [
          `A budget of ${show(ceiling)} is below the least that this is likely to take, ${show(low)}, so the run would pause before its end. ${show(roundUp(high ?? low))} is likely to finish it.`,
        ]
      : [];
  return [
    ...warn(budget.usd, least.usd, most.usd, formatUsd),
    ...warn(budget.tokens, least.tokens, most.tokens, (tokens) => `${formatNumber(tokens)} tokens`),
  ];
}

/** To two digits, and to a whole cent. */
export function roundUp(amount: number): number {
  const step = Math.max(0.01, 10 ** (Math.floor(Math.log10(amount)) - 1));
  return Number((Math.ceil(amount / step) * step).toFixed(2));
}
