import type { ReplyStep } from '../contracts/journal.ts';
import { callsIn } from '../models/bill.ts';
import { Journal } from '../store/journal.ts';
import { getJson, type Store, unlessDamaged } from '../store/store.ts';

/**
 * The replies that an earlier run's agent got, by the hash of their request. Tools always run anew, and their output
 * is part of the next request, so a reply is reused only while all that the model had seen is still true.
 */
export type ReusableReplies = ReadonlyMap<string, ReplyStep>;

export interface JournalName {
  run: string;
  agent: string;
}

export async function findReusableReplies(store: Store, firstRequest: string): Promise<ReusableReplies | undefined> {
  const journal = await findReusableJournal(store, firstRequest);
  if (!journal) return undefined;
  return new Map(
    callsIn(journal.steps).flatMap(({ claim, answer }) =>
      answer?.type === 'reply' && !answer.discarded
        ? [[claim.request, { ...answer, reusedFrom: answer.reusedFrom ?? journal.run }]]
        : [],
    ),
  );
}

/** The journal that was offered under this hash. None where anything is damaged, so its calls are made again. */
export async function findReusableJournal(store: Store, hash: string) {
  const { run, agent } = (await unlessDamaged(getJson<JournalName>(store, indexKey(hash)))) ?? {};
  if (!run || !agent || !/^\w[\w.-]* \w[\w.-]*$/.test(`${run} ${agent}`)) return undefined;
  const { steps } = await Journal.open(store, run, agent);
  return steps.at(-1)?.type === 'result' && !steps.some(({ type }) => type === 'damage') ? { run, steps } : undefined;
}

/** Offers a successful journal to later runs. Losing the note only costs them the calls. */
export function offerForReuse(store: Store, firstRequest: string, journal: JournalName): Promise<void> {
  return store.put(indexKey(firstRequest), JSON.stringify(journal), { durable: false });
}

function indexKey(firstRequest: string): string {
  return `reuse/${firstRequest.slice(0, 2)}/${firstRequest}`;
}
