import { useEffect, useRef } from 'preact/hooks';
import type { FindingLine } from '../../../contracts/browsing.ts';
import type { FindingList } from '../../api.ts';
import { useKeys } from '../keys.ts';
import { Await, Badge, Path, Problem, Prose } from '../parts/basics.tsx';
import { Choice, Pager, Search } from '../parts/filters.tsx';
import { type Selection, useSelection } from '../parts/selection.ts';
import { link, refine } from '../route.ts';
import { type Loaded, useLoaded } from '../server.ts';
import { Finding } from './finding.tsx';
import type { Tab } from './tab.ts';

export function Findings({ name, isBundle, detail, outline, item, query, everyMs }: Tab) {
  const isNote = detail.words.findings === 'as notes';
  const noun = isNote ? 'note' : 'finding';
  const list = useLoaded<FindingList>(['runs', name, 'findings'], query, everyMs);
  const linkTo = (...id: string[]) => link(['runs', name, 'findings', ...id], query);
  const shown = useShown(list, item, JSON.stringify(query), linkTo);
  const selection = useSelection();
  const canFix = !isNote && !isBundle && !outline?.repositories && query.standing !== 'dropped';
  const fixing = (ids: string[]) =>
    link(['launch'], { form: 'fixes', from: detail.run, finding: ids.join(' '), path: detail.path });
  const toFix = selection.picked.length > 0 || !shown ? selection.picked : [shown];
  useKeys(canFix ? { x: () => shown && selection.toggle(shown), f: () => location.assign(fixing(toFix)) } : {});
  useEffect(() => document.querySelector('.index [aria-current=true]')?.scrollIntoView({ block: 'nearest' }), [item]);
  const { choices, problem } = list.data ?? {};
  return (
    <div class={item ? 'split has-item' : 'split'}>
      <div class="filters">
        <Search label="Search titles and paths" query={query} />
        {!isNote && <Choice name="severity" all="Any severity" options={choices?.severity ?? []} query={query} />}
        {!isNote && <Choice name="check" all="Any check" options={choices?.check ?? []} query={query} />}
        {Boolean(choices?.owner.length || query.owner) && (
          <Choice name="owner" all="Any owner" options={choices?.owner ?? []} query={query} />
        )}
        <Choice
          name="standing"
          all="Not dropped"
          options={choices?.standing.filter(([standing]) => !isNote || standing === 'dropped') ?? []}
          query={query}
        />
      </div>
      <Problem error={problem} />
      {canFix && Boolean(outline?.findings) && <Triage selection={selection} href={fixing(selection.picked)} />}
      <div class="card rows index">
        <Await loaded={list}>
          {(page) => (
            <>
              {page.items.map((line) => (
                <div key={line.id} class="pickable">
                  {canFix && (
                    <input
                      type="checkbox"
                      aria-label={`Select ${line.id}`}
                      checked={selection.picked.includes(line.id)}
                      onInput={() => selection.toggle(line.id)}
                    />
                  )}
                  <FindingRow line={line} href={linkTo(line.id)} isShown={line.id === shown} isNote={isNote} />
                </div>
              ))}
              {page.total === 0 && (
                <p class="empty">{Object.keys(query).length > 0 ? `No ${noun} matches.` : outline?.outcome}</p>
              )}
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
          <Finding key={shown} name={name} id={shown} isNote={isNote} isBundle={isBundle} everyMs={everyMs} />
        </div>
      )}
    </div>
  );
}

/** The finding in the address, or else the first that the list had. Findings that arrive never replace it. */
function useShown(list: Loaded<FindingList>, item: string | undefined, filter: string, linkTo: (id: string) => string) {
  const first = useRef<{ filter?: string; id?: string; startsAtEnd?: boolean }>({});
  const { items = [], offset = 0, limit = 0, total = 0 } = (!list.isStale && list.data) || {};
  if (!list.isStale && (first.current.filter !== filter || !first.current.id))
    first.current = { filter, id: items.at(first.current.startsAtEnd ? -1 : 0)?.id };
  const shown = item ?? (first.current.filter === filter ? first.current.id : undefined);
  function step(by: 1 | -1): void {
    const at = items.findIndex(({ id }) => id === shown);
    const [next, nextOffset] = [items[at + by], offset + by * limit];
    if (next) location.replace(linkTo(next.id));
    else if (at >= 0 && nextOffset > -limit && nextOffset < total) {
      first.current.startsAtEnd = by < 0;
      refine({ offset: Math.max(0, nextOffset) });
    }
  }
  useKeys({ j: () => step(1), k: () => step(-1) });
  return shown;
}

function Triage({ selection: { picked, clear }, href }: { selection: Selection; href: string }) {
  return (
    <div class="buttons triage">
      <a class={picked.length > 0 ? 'button primary' : 'button'} href={href}>
        {picked.length > 0 ? `Fix the ${picked.length} selected` : 'Fix all confirmed'}
      </a>
      {picked.length > 0 && (
        <button type="button" onClick={clear}>
          Clear
        </button>
      )}
      <span class="keys quiet small">
        <Prose text="`j` `k` move · `x` selects · `f` fixes · `d` dismisses · `u` undoes that" />
      </span>
    </div>
  );
}

interface RowProps {
  line: FindingLine & { isDismissed?: boolean; hasLapsed?: boolean };
  href: string;
  isShown?: boolean;
  isNote?: boolean;
}

export function FindingRow({ line, href, isShown, isNote }: RowProps) {
  const { severity, title, place, standing, fate, owners, isDismissed, hasLapsed } = line;
  const dismissal = isDismissed ? 'dismissed' : hasLapsed && 'open again';
  const remarks = isNote ? [] : [standing !== 'confirmed' && standing, fate, owners?.join(' '), dismissal];
  return (
    <a class={isDismissed ? 'finding-row dismissed' : 'finding-row'} href={href} aria-current={isShown}>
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
