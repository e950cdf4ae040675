// The index by which a later run finds an earlier agent's journal.

import { Journal } from '../../store/journal.ts';
import { getJson, type Store, unlessDamaged } from '../../store/store.ts';

interface Offer {
  run: string;
  agent: string;
  /** For a survey: a mark for each quote, in order, which tells it from equal lines. */
  marks?: (string | null)[];
}

/** The journal that was offered under this hash. None where anything is damaged, so its calls are made again. */
export async function findOffer(store: Store, hash: string) {
  const { run, agent, marks = [] } = (await unlessDamaged(getJson<Offer>(store, indexKey(hash)))) ?? {};
  if (!run || !agent || !/^\w[\w.-]* \w[\w.-]*$/.test(`${run} ${agent}`)) return undefined;
  const journal = await Journal.open(store, run, agent);
  const { steps } = journal;
  return steps.at(-1)?.type === 'result' && !steps.some(({ type }) => type === 'damage')
    ? { journal, marks }
    : undefined;
}

/** Offers a successful journal to later runs. Losing the note only costs them the calls. */
export function offerForReuse(store: Store, hash: string, offer: Offer): Promise<void> {
  return store.put(indexKey(hash), JSON.stringify(offer), { durable: false });
}

function indexKey(hash: string): string {
  return `reuse/${hash.slice(0, 2)}/${hash}`;
}
