// The whole state of a view is in the address, after its #, so that reloading and going back both work.

import { useEffect, useState } from 'preact/hooks';

export type Query = Record<string, string | number | undefined>;

export interface Route {
  parts: string[];
  query: Record<string, string>;
}

/** As in runs/RUN/findings. What follows names an item. */
const PARTS_OF_A_LIST = 3;

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

export function pathOf(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => ((value ?? '') === '' ? [] : [[name, `${value}`]]));
  return `/${parts.map(encodeURIComponent).join('/')}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export function link(parts: string[], query?: Query): string {
  return `#${pathOf(parts, query)}`;
}

/** Changes a filter, which returns to the first page and closes the item that was open. */
export function refine(changes: Query): void {
  const { parts, query } = currentRoute();
  goTo(link(parts.slice(0, PARTS_OF_A_LIST), { ...query, offset: undefined, ...changes }));
}

/** Adds nothing to the browser's history, and shows before the next key is handled. */
export function goTo(href: string): void {
  location.replace(href);
  dispatchEvent(new Event('hashchange'));
}

function currentRoute(): Route {
  const [path = '', query] = location.hash.slice(1).split('?');
  return { parts: path.split('/').filter(Boolean).map(decode), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
