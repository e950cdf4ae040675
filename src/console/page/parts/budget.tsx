import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { RunDetail } from '../../../contracts/browsing.ts';
import type { BudgetAdvice } from '../../../contracts/estimate.ts';
import type { Budget } from '../../../contracts/protocol/spending.ts';
import { formatNumber, formatUsd } from '../../../reports/text.ts';
import { useLoaded } from '../server.ts';
import { Notes, Problem } from './basics.tsx';
import { amountOf, Field, submitted } from './form.tsx';

export const BUDGET_LABELS = { budgetUsd: 'Budget in dollars', budgetTokens: 'Budget in tokens' };

const MEASURES = [
  { measure: 'usd', name: 'budgetUsd', show: formatUsd },
  { measure: 'tokens', name: 'budgetTokens', show: (tokens: number) => `${formatNumber(tokens)} tokens` },
] as const;

interface Props {
  detail: RunDetail;
  submit(limits: object): void;
  children: ComponentChildren;
}

/** Where the budget has run out, it offers one that would finish. A ceiling stays as it is if its field is emptied. */
export function NewBudget({ detail: { run, budget, pausedBy }, submit, children }: Props) {
  const isShortOfBudget = pausedBy === 'budget';
  const { data: advice, error } = useLoaded<BudgetAdvice>(['runs', run, 'budget']);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const offered = (measure: keyof Budget) => {
    const ceiling = budget[measure];
    return ceiling !== undefined && isShortOfBudget ? Math.max(ceiling, advice?.enough[measure] ?? 0) : ceiling;
  };
  const fields = MEASURES.map((each) => ({ ...each, value: typed[each.name] ?? `${offered(each.measure) ?? ''}` }));
  const warnings = fields.flatMap(({ measure, name, show, value }) => {
    const ceiling = value === '' ? budget[measure] : amountOf(name, value);
    if (typeof ceiling === 'string') return [];
    const isUsedUp = ceiling !== undefined && isShortOfBudget && ceiling <= (budget[measure] ?? 0);
    if (!advice || ceiling === undefined || ceiling >= advice.enough[measure]) return [];
    const [spent, enough] = [advice.spent[measure], advice.enough[measure]];
    const effect = isUsedUp || ceiling <= spent ? 'would pause it again at once' : 'may not be enough';
    return `${show(ceiling)} ${effect}: ${show(spent)} spent so far. ${show(enough)} is likely to finish it.`;
  });
  if (isShortOfBudget && !advice && !error) return <p class="quiet">Working out what is left…</p>;
  const send = () =>
    submit(Object.fromEntries(fields.flatMap(({ name, value }) => (value ? [[name, amountOf(name, value)]] : []))));
  return (
    <form class="stack" onSubmit={submitted(send)}>
      <div class="pair">
        {fields.map(({ measure, name, value }) => (
          <Field key={name} label={BUDGET_LABELS[name]}>
            <input
              placeholder={`${budget[measure] ?? 'No ceiling'}`}
              value={value}
              onInput={({ currentTarget }) => setTyped({ ...typed, [name]: currentTarget.value })}
            />
          </Field>
        ))}
      </div>
      <Notes tone="caution" lines={warnings} />
      <Problem error={error} />
      {children}
    </form>
  );
}
