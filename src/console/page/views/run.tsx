import type { RunDetail } from '../../../contracts/browsing.ts';
import { formatNumber } from '../../../reports/text.ts';
import { BUNDLE_PREFIX, type Outline } from '../../api.ts';
import { Age, Await, Badge, Path, Problem } from '../parts/basics.tsx';
import { Controls } from '../parts/controls.tsx';
import { link, type Route } from '../route.ts';
import { useLoaded } from '../server.ts';
import { About } from './about.tsx';
import { Call } from './call.tsx';
import { Coverage } from './coverage.tsx';
import { Findings } from './findings.tsx';
import { Overview } from './overview.tsx';
import { Replay } from './replay.tsx';
import { titleOf } from './runs.tsx';

const TABS = { overview: Overview, findings: Findings, coverage: Coverage, replay: Replay, about: About, calls: Call };

export function Run({ name, route }: { name: string; route: Route }) {
  const detail = useLoaded<RunDetail>(['runs', name], {}, 1000);
  return <Await loaded={detail}>{(loaded) => <Loaded name={name} detail={loaded} route={route} />}</Await>;
}

function Loaded({ name, detail, route: { parts, query } }: { name: string; detail: RunDetail; route: Route }) {
  const { run, status, playbook, path, createdAt, models } = detail;
  const everyMs = status === 'running' ? 1500 : undefined;
  // With the status in its query, it is loaded again whenever that changes.
  const { data: outline, error } = useLoaded<Outline>(['runs', name, 'outline'], { status }, everyMs);
  const [shown, View] = Object.entries(TABS).find(([tab]) => tab === parts[2]) ?? ['overview', Overview];
  const isBundle = name.startsWith(BUNDLE_PREFIX);
  const tab = (id: string, label: string, count = 0, tone = '') => (
    <a href={link(['runs', name, id])} aria-current={id === shown && 'page'}>
      {label} {count > 0 && <span class={`count ${tone}`}>{formatNumber(count)}</span>}
    </a>
  );
  return (
    <>
      <header class="heading">
        <div>
          <div class="title">
            <h1>{titleOf(detail)}</h1>
            <span role="status">
              <Badge word={status} />
            </span>
            {isBundle && <Badge word="bundle" />}
          </div>
          <p class="quiet small">
            {playbook} · {models.join(', ') || (detail.words.modelBenefit ? 'rules only' : 'no model')} · {run} ·{' '}
            <Path path={path} /> · <Age at={createdAt} />
          </p>
        </div>
        {!isBundle && <Controls key={status} detail={detail} />}
      </header>
      <nav class="tabs" aria-label="Run">
        {tab('overview', 'Overview')}
        {(detail.words.findings === 'always' ||
          Boolean(outline?.findings || outline?.dropped) ||
          shown === 'findings') &&
          tab('findings', detail.words.findings === 'as notes' ? 'Notes' : 'Findings', outline?.findings)}
        {tab('coverage', 'Coverage', status === 'running' ? 0 : outline?.coverage.gaps, 'urgent')}
        {tab('replay', 'Replay')}
      </nav>
      <Problem error={error} />
      <View name={name} detail={detail} outline={outline} item={parts[3]} query={query} everyMs={everyMs} />
    </>
  );
}
