import { useEffect, useRef, useState } from 'preact/hooks';
import type { Page } from '../../../contracts/browsing.ts';
import { formatNumber } from '../../../reports/text.ts';
import { useKeys } from '../keys.ts';
import { type Route, refine } from '../route.ts';

const TYPING_MS = 150;

export function Search({ label, query }: { label: string; query: Route['query'] }) {
  const input = useRef<HTMLInputElement>(null);
  const asked = query.text ?? '';
  const [typed, setTyped] = useState<string>();
  useKeys({ '/': () => input.current?.focus() });
  useEffect(() => {
    if (typed === undefined) return undefined;
    if (typed === asked) return setTyped(undefined);
    const timer = setTimeout(() => refine({ text: typed }), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, asked]);
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed ?? asked}
      onInput={({ currentTarget }) => setTyped(currentTarget.value)}
    />
  );
}

interface ChoiceProps {
  /** Of the filter in the address. */
  name: string;
  /** What no choice means. */
  all: string;
  options: [value: string, count?: number][];
  query: Route['query'];
}

export function Choice({ name, all, options: offered, query }: ChoiceProps) {
  const chosen = query[name];
  const options: ChoiceProps['options'] =
    !chosen || offered.some(([value]) => value === chosen) ? offered : [...offered, [chosen, 0]];
  return (
    <select
      aria-label={name}
      value={query[name] ?? ''}
      onChange={(event) => refine({ [name]: event.currentTarget.value })}
    >
      <option value="">{all}</option>
      {options.map(([value, count]) => (
        <option key={value} value={value}>
          {count === undefined ? value : `${value} (${formatNumber(count)})`}
        </option>
      ))}
    </select>
  );
}

/** Without `turn`, the page is in the address. */
export function Pager({ page, turn }: { page: Page<unknown>; turn?(offset: number): void }) {
  const { total, offset, limit, items } = page;
  const pager = useRef<HTMLElement>(null);
  if (total <= limit) return null;
  const end = offset + items.length;
  function turnTo(first: number): void {
    if (turn) turn(first);
    else refine({ offset: first });
    pager.current?.parentElement?.firstElementChild?.scrollIntoView({ block: 'nearest' });
  }
  return (
    <nav ref={pager} class="pager" aria-label="Pages">
      <span class="quiet">
        {formatNumber(offset + 1)}–{formatNumber(end)} of {formatNumber(total)}
      </span>
      <button type="button" disabled={offset === 0} onClick={() => turnTo(Math.max(0, offset - limit))}>
        Previous
      </button>
      <button type="button" disabled={end >= total} onClick={() => turnTo(end)}>
        Next
      </button>
    </nav>
  );
}
