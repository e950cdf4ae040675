import type { RunDetail } from '../../../contracts/browsing.ts';
import { formatNumber } from '../../../reports/text.ts';
import { titleOf } from '../../../reports/wording.ts';
import { BUNDLE_PREFIX, type Outline } from '../../api.ts';
import { Age, Await, Badge, Path, Problem } from '../parts/basics.tsx';
import { Controls } from '../parts/controls.tsx';
import { link, type Route } from '../route.ts';
import { useLoaded, useRun } from '../server.ts';
import { About } from './about.tsx';
import { Board } from './board.tsx';
import { Call } from './call.tsx';
import { Coverage } from './coverage.tsx';
import { Findings } from './findings.tsx';
import { Fixes } from './fixes.tsx';
import { Overview } from './overview.tsx';
import { Plan } from './plan.tsx';
import { Replay } from './replay.tsx';
import { StatusBadge } from './runs.tsx';
import { Survey } from './survey.tsx';

const TABS = {
  overview: Overview,
  board: Board,
  findings: Findings,
  survey: Survey,
  plan: Plan,
  fixes: Fixes,
  coverage: Coverage,
  replay: Replay,
  about: About,
  calls: Call,
};

export function Run({ name, route }: { name: string; route: Route }) {
  return <Await loaded={useRun(name)}>{(detail) => <Loaded name={name} detail={detail} route={route} />}</Await>;
}

function Loaded({ name, detail, route: { parts, query } }: { name: string; detail: RunDetail; route: Route }) {
  const { run, status, playbook, path, createdAt, models, words, campaign } = detail;
  const everyMs = status === 'running' ? 1500 : undefined;
  const { data: outline, error } = useLoaded<Outline>(['runs', name, 'outline'], {}, everyMs);
  const [shown, View] = Object.entries(TABS).find(([tab]) => tab === parts[2]) ?? ['overview', Overview];
  const isBundle = name.startsWith(BUNDLE_PREFIX);
  const tab = (id: string, label: string, isOffered: unknown, count = 0, tone = '') =>
    Boolean(isOffered || id === shown) && (
      <a href={link(['runs', name, id])} aria-current={id === shown && 'page'}>
        {label} {count > 0 && <span class={`count ${tone}`}>{formatNumber(count)}</span>}
      </a>
    );
  const hasFindings = words.findings === 'always' || outline?.findings || outline?.dropped;
  return (
    <>
      <header class="heading">
        <div>
          <div class="title">
            <h1>{titleOf(detail)}</h1>
            <span role="status">
              <StatusBadge summary={detail} />
            </span>
            {isBundle && <Badge word="bundle" />}
          </div>
          <p class="quiet small">
            {playbook} · {models.join(', ') || (words.modelBenefit ? 'rules only' : 'no model')} · {run} ·{' '}
            <Path path={path} /> · <Age at={createdAt} />
          </p>
        </div>
        {campaign && (
          <a class="button" href={link(['runs', isBundle ? (name.split('.')[0] ?? '') : campaign, 'board'])}>
            Its campaign
          </a>
        )}
        {!isBundle && !campaign && <Controls key={status} detail={detail} />}
      </header>
      <nav class="tabs" aria-label="Run">
        {tab('overview', 'Overview', true)}
        {tab('board', 'Board', outline?.repositories, outline?.repositories)}
        {tab('findings', words.findings === 'as notes' ? 'Notes' : 'Findings', hasFindings, outline?.findings)}
        {tab('survey', 'Survey', outline?.hasSurvey)}
        {tab('plan', 'Plan', outline?.hasPlan)}
        {tab('fixes', 'Fixes', outline?.fixes, outline?.fixes)}
        {tab(
          'coverage',
          'Coverage',
          !outline?.repositories || outline.coverage.gaps,
          everyMs ? 0 : outline?.coverage.gaps,
          'urgent',
        )}
        {tab('replay', 'Replay', true)}
      </nav>
      <Problem error={error} />
      <View {...{ name, isBundle, detail, outline, query, everyMs }} item={parts[3]} />
    </>
  );
}
