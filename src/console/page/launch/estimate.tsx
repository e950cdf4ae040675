import { counted } from '../../../contracts/collections.ts';
import { describeBasis, describeTokens } from '../../../reports/estimate.ts';
import { formatCompact, formatNumber, formatUsd } from '../../../reports/text.ts';
import type { Draft } from '../../api.ts';
import { Facts, Notes, Problem, Stat } from '../parts/basics.tsx';
import { inFormTerms } from '../parts/form.tsx';
import { link } from '../route.ts';
import { post, useRequest } from '../server.ts';

/** `labels` are those of the form's fields. */
export function Estimate({ draft, labels }: { draft: Draft; labels: Record<string, string> }) {
  const { model, likely, least, most, basis } = draft;
  const launching = useRequest();
  const launch = () =>
    launching.run(async () => {
      const { run } = await post<{ run: string }>(['drafts', draft.draft, 'launch']);
      location.assign(link(['runs', run]));
    });
  const isPriced = likely.usd !== null;
  const cost = isPriced ? formatUsd(likely.usd) : `${formatCompact(likely.tokens)} tokens`;
  const range = isPriced
    ? `${formatUsd(least.usd)} to ${formatUsd(most.usd)}, for ${describeTokens(draft)}`
    : `${formatCompact(least.tokens)} to ${formatCompact(most.tokens)}. The price is unknown`;
  const notices = draft.notices.flatMap((notice) => inFormTerms(notice, labels) ?? []);
  return (
    <div class="stack" aria-live="polite">
      <Stat label="Likely cost" value={model ? cost : 'Nothing'}>
        {model && (
          <span class="quiet small">
            {range}. {describeBasis(basis)}
          </span>
        )}
      </Stat>
      <Facts facts={factsOf(draft)} />
      <Notes
        tone="caution"
        lines={model ? notices : ['Rules will run alone: no model will read the code.', ...notices]}
      />
      <Problem error={launching.error} />
      <button type="button" class="primary" disabled={launching.isBusy} onClick={launch}>
        {launching.isBusy ? 'Launching…' : 'Launch'}
      </button>
    </div>
  );
}

function factsOf({ path, playbook, model, files, units, excluded, dismissals }: Draft): [string, string][] {
  const facts: [string, string][] = [
    ['Of', path],
    ['Playbook', playbook],
    ['Model', model ?? 'None'],
    ['Scope', `${counted(files, 'file')} in ${counted(units, 'unit')}`],
    ...excluded.map(([reason, count]): [string, string] => ['Excluded', `${formatNumber(count)} × ${reason}`]),
  ];
  if (!dismissals) return facts;
  const { file, holding, lapsed } = dismissals;
  return [...facts, ['Dismissals', `${holding} applied${lapsed > 0 ? `, ${lapsed} lapsed` : ''}, from ${file}`]];
}
