import { useEffect } from 'preact/hooks';
import { type FindingLine, findingStates } from '../../../contracts/browsing.ts';
import { severities } from '../../../contracts/protocol.ts';
import type { FindingList } from '../../api.ts';
import { useKeys } from '../keys.ts';
import { Await, Badge, Path } from '../parts/basics.tsx';
import { Choice, Pager, Search } from '../parts/filters.tsx';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import { Finding } from './finding.tsx';
import type { Tab } from './tab.ts';

export function Findings({ name, detail, outline, item, query, everyMs }: Tab) {
  const isNote = detail.words.findings === 'as notes';
  const noun = isNote ? 'note' : 'finding';
  const list = useLoaded<FindingList>(['runs', name, 'findings'], query, everyMs);
  const lines = list.data?.items ?? [];
  const shown = item ?? lines[0]?.id;
  const linkTo = (...id: string[]) => link(['runs', name, 'findings', ...id], query);
  function step(by: number): void {
    const next = lines[lines.findIndex(({ id }) => id === shown) + by];
    if (next) location.replace(linkTo(next.id));
  }
  useKeys({ j: () => step(1), k: () => step(-1) });
  useEffect(() => document.querySelector('.index [aria-current=true]')?.scrollIntoView({ block: 'nearest' }), [item]);
  const isFiltered = Object.keys(query).length > 0;
  return (
    <div class={item ? 'split has-item' : 'split'}>
      <div class="filters">
        <Search label="Search titles and paths" query={query} />
        {!isNote && (
          <>
            <Choice
              name="severity"
              all="Any severity"
              options={severities.map((severity) => [severity])}
              query={query}
            />
            <Choice name="check" all="Any check" options={outline?.checks ?? []} query={query} />
          </>
        )}
        <Choice
          name="standing"
          all="Not dropped"
          options={findingStates
            .filter((standing) => !isNote || standing === 'dropped')
            .map((standing) => [standing, standing === 'dropped' ? outline?.dropped : undefined])}
          query={query}
        />
      </div>
      <div class="card rows index">
        <Await loaded={list}>
          {(page) => (
            <>
              {page.items.map((line) => (
                <FindingRow
                  key={line.id}
                  line={line}
                  href={linkTo(line.id)}
                  isShown={line.id === shown}
                  isNote={isNote}
                />
              ))}
              {page.total === 0 && <p class="empty">{isFiltered ? `No ${noun} matches.` : outline?.outcome}</p>}
              <Pager page={page} />
            </>
          )}
        </Await>
      </div>
      {shown && (
        <div class="item stack">
          <a class="back" href={linkTo()}>
            ← All {noun}s
          </a>
          <Finding key={shown} name={name} id={shown} isNote={isNote} everyMs={everyMs} />
        </div>
      )}
    </div>
  );
}

interface RowProps {
  line: FindingLine & { isDismissed?: boolean };
  href: string;
  isShown?: boolean;
  isNote?: boolean;
}

export function FindingRow({ line, href, isShown, isNote }: RowProps) {
  const { severity, title, place, standing, fate, isDismissed } = line;
  const remarks = isNote ? [] : [standing !== 'confirmed' && standing, fate, isDismissed && 'dismissed'];
  return (
    <a class="finding-row" href={href} aria-current={isShown}>
      <Badge word={isNote ? 'note' : severity} />
      <span class="what">
        <b>{title}</b>
        <span class="quiet small">
          <Path path={place} />
          {remarks.map((word) => word && ` · ${word}`)}
        </span>
      </span>
    </a>
  );
}
