import { useEffect } from 'preact/hooks';
import type { FindingLine } from '../../../contracts/browsing.ts';
import type { FindingList } from '../../api.ts';
import { useKeys } from '../keys.ts';
import { Await, Badge, Path, Problem, Prose } from '../parts/basics.tsx';
import { Choice, Pager, Search } from '../parts/filters.tsx';
import { type Selection, useSelection } from '../parts/selection.ts';
import { useShown } from '../parts/shown.ts';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import { Finding } from './finding.tsx';
import type { Tab } from './tab.ts';

export function Findings({ name, isBundle, detail, outline, item, query, everyMs }: Tab) {
  const isNote = detail.words.findings === 'as notes';
  const noun = isNote ? 'note' : 'finding';
  const list = useLoaded<FindingList>(['runs', name, 'findings'], query, everyMs);
  const linkTo = (...id: string[]) => link(['runs', name, 'findings', ...id], query);
  const shown = useShown(list, ({ id }) => id, { item, query }, linkTo);
  const selection = useSelection(`findings ${name} ${detail.createdAt}`);
  const canFix = !isNote && !isBundle && !outline?.repositories && query.standing !== 'dropped';
  const fixing = (ids: string[]) =>
    link(['launch'], { form: 'fixes', from: detail.run, finding: ids.join(' '), path: detail.path });
  const toFix = selection.picked.length > 0 || !shown ? selection.picked : [shown];
  useKeys(
    canFix
      ? { x: () => shown && selection.toggle(shown), f: () => toFix.length > 0 && location.assign(fixing(toFix)) }
      : {},
  );
  useEffect(() => document.querySelector('.index [aria-current=true]')?.scrollIntoView({ block: 'nearest' }), [item]);
  const { choices, problem, fixable = [] } = list.data ?? {};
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
      {canFix && Boolean(outline?.findings) && <Triage selection={selection} fixable={fixable} linkTo={fixing} />}
      {!isBundle && Boolean(outline?.repositories) && (
        <p class="triage quiet small">To have findings fixed, open their repository from the Board.</p>
      )}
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

interface TriageProps {
  selection: Selection;
  /** What is fixed if nothing is selected. */
  fixable: string[];
  linkTo(ids: string[]): string;
}

function Triage({ selection: { picked, clear }, fixable, linkTo }: TriageProps) {
  return (
    <div class="buttons triage">
      {picked.length > 0 ? (
        <>
          <a class="button primary" href={linkTo(picked)}>
            Fix the {picked.length} selected
          </a>
          <button type="button" onClick={clear}>
            Clear
          </button>
        </>
      ) : (
        fixable.length > 0 && (
          <a class="button" href={linkTo(fixable)}>
            Fix the {fixable.length} confirmed
          </a>
        )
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
