import { counted } from '../../../contracts/collections.ts';
import { memberRun } from '../../../contracts/protocol/run-state.ts';
import { outcomeOfPullRequest } from '../../../reports/outcomes.ts';
import { capitalize, formatCompact, formatNumber, formatUsd } from '../../../reports/text.ts';
import type { BoardCard, Board as Columns } from '../../api.ts';
import { Await, Badge, Notes, Prose, WebLink } from '../parts/basics.tsx';
import { Search } from '../parts/filters.tsx';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** A campaign's repositories and their pull requests, by what each waits for. */
export function Board({ name, isBundle, detail, outline, query, everyMs }: Tab) {
  const loaded = useLoaded<Columns>(['runs', name, 'board'], query, everyMs);
  return (
    <div class="stack">
      <div class="filters">
        <Search label="Search repositories" query={query} />
        <span class="quiet">{outline?.outcome}</span>
      </div>
      <Notes tone="caution" lines={detail.pausedBy && detail.reason ? [detail.reason] : []} />
      <Await loaded={loaded}>
        {(columns) => (
          <div class="board">
            {columns.map(({ title, cards }) => (
              <section key={title} class="stack" aria-label={title}>
                <h2>
                  {title} <span class="count">{formatNumber(cards.total)}</span>
                </h2>
                {cards.items.map((card) => (
                  <Card key={card.repository} run={memberRun(name, card.repository)} card={card} />
                ))}
                {cards.total > cards.limit && (
                  <p class="quiet">Search to see the other {formatNumber(cards.total - cards.limit)}.</p>
                )}
              </section>
            ))}
            {columns.length === 0 && <p class="card empty">No repository matches.</p>}
          </div>
        )}
      </Await>
      {!isBundle && (outline?.waiting ?? 0) > 1 && (
        <p class="quiet small">
          <Prose text={`To decide many at once, start with \`muster approvals ${detail.run}\`.`} />
        </p>
      )}
    </div>
  );
}

function Card({ run, card }: { run: string; card: BoardCard }) {
  const { repository, source, status, reason, findings, tokens, costUsd, actions, pullRequests, progress } = card;
  const doing =
    progress && `${capitalize(progress.phase)}${progress.total > 0 ? `, ${progress.done} of ${progress.total}` : ''}`;
  const figures = [
    findings > 0 && counted(findings, 'finding'),
    tokens > 0 && `${formatCompact(tokens)} tokens`,
    Boolean(costUsd) && formatUsd(costUsd),
  ];
  return (
    <article class="card repository">
      <header>
        <h3 title={source}>{card.run ? <a href={link(['runs', run])}>{repository}</a> : repository}</h3>
        <Badge word={status} />
      </header>
      <p class="quiet small">
        <Prose text={doing ?? reason} />
      </p>
      <p class="quiet small">{figures.filter(Boolean).join(' · ')}</p>
      {pullRequests.map(outcomeOfPullRequest).map(({ word, tone, subject, reason }) => (
        <p key={subject} class="small">
          <Badge word={word} tone={tone} /> <WebLink url={subject}>Pull request {subject.split('/').at(-1)}</WebLink>{' '}
          <span class="quiet">
            <Prose text={reason} />
          </span>
        </p>
      ))}
      {actions.map(({ id, title }) => (
        <a key={id} class="notes is-requested small" href={link(['approvals', run, id])}>
          {title}
        </a>
      ))}
    </article>
  );
}
