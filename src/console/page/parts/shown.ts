import { useRef } from 'preact/hooks';
import type { Page } from '../../../contracts/browsing.ts';
import { useKeys } from '../keys.ts';
import { goTo, type Route, refine } from '../route.ts';
import type { Loaded } from '../server.ts';

/**
 * The id of a list's open item: the one in the address, or else the first that the list had, so that items which arrive
 * never replace it. `j` and `k` move it, across pages too.
 */
export function useShown<Item>(
  list: Loaded<Page<Item>>,
  idOf: (item: Item) => string,
  { item, query }: { item: string | undefined; query: Route['query'] },
  linkTo: (id: string) => string,
): string | undefined {
  const first = useRef<{ filter?: string; id?: string; startsAtEnd?: boolean }>({});
  const filter = JSON.stringify(query);
  const { items = [], offset = 0, limit = 0, total = 0 } = (!list.isStale && list.data) || {};
  const ids = items.map(idOf);
  if (!list.isStale && (first.current.filter !== filter || !first.current.id))
    first.current = { filter, id: ids.at(first.current.startsAtEnd ? -1 : 0) };
  const shown = item ?? (first.current.filter === filter ? first.current.id : undefined);
  function step(by: 1 | -1): void {
    const at = ids.indexOf(shown ?? '');
    const [next, nextOffset] = [ids[at + by], offset + by * limit];
    if (next) goTo(linkTo(next));
    else if (at >= 0 && nextOffset > -limit && nextOffset < total) {
      first.current.startsAtEnd = by < 0;
      refine({ offset: Math.max(0, nextOffset) });
    }
  }
  useKeys({ j: () => step(1), k: () => step(-1) });
  return shown;
}
