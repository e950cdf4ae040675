import type { Page, RunRow } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import { capitalize, formatCompact } from '../../../reports/text.ts';
import { titleOf } from '../../../reports/wording.ts';
import { Age, Await, Badge, Path, Problem } from '../parts/basics.tsx';
import { Pager, Search } from '../parts/filters.tsx';
import { link, type Route } from '../route.ts';
import { post, useLoaded, useRequest } from '../server.ts';

export function Runs({ query }: { query: Route['query'] }) {
  const runs = useLoaded<Page<RunRow>>(['runs'], query, 2000);
  const opening = useRequest();
  const open = (file: File) =>
    opening.run(async () => {
      const { run } = await post<{ run: string }>(['bundles'], file);
      location.assign(link(['runs', run, 'replay']));
    });
  return (
    <>
      <header class="heading">
        <h1>Runs</h1>
        <div class="filters">
          <Search label="Search runs" query={query} />
          <label class="button">
            {opening.isBusy ? 'Opening…' : 'Open a bundle'}
            <input type="file" onChange={({ currentTarget: { files } }) => files?.[0] && open(files[0])} />
          </label>
        </div>
      </header>
      <Problem error={opening.error} />
      <Await loaded={runs}>
        {(page) => (
          <div class="card rows">
            {page.items.map((summary) => (
              <Row key={summary.run} summary={summary} />
            ))}
            {page.total === 0 && (query.text ? <p class="empty">No run matches.</p> : <Welcome />)}
            <Pager page={page} />
          </div>
        )}
      </Await>
    </>
  );
}

export function StatusBadge({ summary: { status, damage, progress } }: { summary: RunRow }) {
  if (damage) return <Badge word="damaged" tone="failed" />;
  return <Badge word={status === 'running' && !progress ? 'starting' : status} tone={status} />;
}

function Row({ summary }: { summary: RunRow }) {
  const { run, status, playbook, path, createdAt, findings, tokens, progress } = summary;
  const counts = progress?.total ? ` ${progress.done}/${progress.total}` : '';
  const found =
    summary.words.findings === 'always' || findings > 0
      ? counted(findings, summary.words.findings === 'as notes' ? 'note' : 'finding')
      : '';
  return (
    <a class="run-row" href={link(['runs', run])}>
      <StatusBadge summary={summary} />
      <span class="what">
        <b>{playbook ? titleOf(summary) : run}</b>
        <span class="quiet small">
          {playbook} · {run} · <Path path={path} />
        </span>
      </span>
      <span>
        {status === 'running' && progress ? capitalize(progress.phase) + counts : status !== 'running' && found}
      </span>
      <span class="quiet">{formatCompact(tokens)} tokens</span>
      <span class="quiet">
        <Age at={createdAt} />
      </span>
    </a>
  );
}

function Welcome() {
  return (
    <div class="empty">
      <h2>No runs yet</h2>
      <p>Audit or migrate a repository. You see an estimate before anything is spent.</p>
      <a class="button primary" href={link(['launch'])}>
        Start a run
      </a>
    </div>
  );
}
