import { counted } from '../../../contracts/collections.ts';
import type { SurveyView } from '../../api.ts';
import { Await, Badge, Path, Prose, Section } from '../parts/basics.tsx';
import { Quotes } from '../parts/code.tsx';
import { Choice, Pager, Search } from '../parts/filters.tsx';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** What the program is, and whether each way into it was reviewed. */
export function Survey({ name, query, everyMs }: Tab) {
  const loaded = useLoaded<SurveyView>(['runs', name, 'survey'], query, everyMs && everyMs * 3);
  return (
    <Await loaded={loaded}>
      {(view) => (
        <div class="stack">
          <Section title="The program">
            <Facts view={view} />
          </Section>
          <EntryPoints name={name} query={query} view={view} />
        </div>
      )}
    </Await>
  );
}

function Facts({ view: { introduction, facts } }: { view: SurveyView }) {
  if (introduction === undefined)
    return (
      <p class="quiet">
        There is no survey. One is made at the depths standard and deep, unless one agent can read it all.
      </p>
    );
  return (
    <div class="stack">
      <Prose text={introduction} />
      {facts.map(({ fact, passages }) => (
        <details key={fact} class="fact">
          <summary>
            <Prose text={fact} />
          </summary>
          <div class="stack">
            <Quotes passages={passages} />
          </div>
        </details>
      ))}
    </div>
  );
}

function EntryPoints({
  name,
  query,
  view: { counts, entryPoints },
}: Pick<Tab, 'name' | 'query'> & { view: SurveyView }) {
  if (counts.length === 0)
    return <p class="card empty">The index found no entry point. A playbook can add rules for a framework.</p>;
  const filters = (
    <div class="filters">
      <Search label="Search entry points" query={query} />
      <Choice name="status" all="Any status" options={counts} query={query} />
    </div>
  );
  return (
    <Section title="Entry points, gaps first" aside={filters}>
      <div class="rows boxed">
        {entryPoints.items.map(({ name: entry, path, line, status, findings }) => (
          <a key={`${entry} ${path} ${line}`} class="file-row" href={link(['runs', name, 'about'], { id: path })}>
            <Badge word={status} />
            <code>{entry}</code>
            <span class="quiet small">
              <Path path={`${path}:${line}`} />
              {findings > 0 && <b class="tinted is-caution"> · {counted(findings, 'finding')} in this file</b>}
            </span>
          </a>
        ))}
        {entryPoints.total === 0 && <p class="empty">No entry point matches.</p>}
      </div>
      <Pager page={entryPoints} />
    </Section>
  );
}
