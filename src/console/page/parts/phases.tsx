import type { Phase, RunDetail } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import { capitalize, formatNumber } from '../../../reports/text.ts';
import { Bar } from './basics.tsx';

export function Phases({ phases, detail: { progress, status } }: { phases: Phase[]; detail: RunDetail }) {
  return (
    <ol class="phases" aria-label="Phases">
      {phases.map(({ name, total, done, failed }) => {
        const isNow = progress?.phase === name;
        const tone = isNow || done < total ? status : 'past';
        const count =
          done < total
            ? `${formatNumber(done)} of ${formatNumber(total)}`
            : total > 0 && (name === 'repositories' ? formatNumber(total) : counted(total, 'agent'));
        return (
          <li key={name} aria-current={isNow && 'step'}>
            <Bar
              parts={[
                [tone, total === 0 ? 1 : done - failed],
                ['bad', failed],
                ['rest', total - done],
              ]}
            />
            <b>{capitalize(name)}</b> <span class="quiet small">{count}</span>
          </li>
        );
      })}
    </ol>
  );
}
