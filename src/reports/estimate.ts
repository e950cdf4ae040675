import { counted, sum } from '../contracts/collections.ts';
import type { Estimate } from '../contracts/estimate.ts';
import { formatCompact, formatUsd } from './text.ts';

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
