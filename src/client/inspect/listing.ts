// What `muster approvals` has listed is stored, so that a later decision holds for exactly that.
import pLimit from 'p-limit';
import { z } from 'zod';
import type { ListedAction, PendingAction, Preview } from '../../contracts/actions.ts';
import { groupBy } from '../../contracts/collections.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { parseJson } from '../../contracts/json.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { getArtifact, getJsonArtifact, isRef, putJsonArtifact } from '../../store/artifacts.ts';
import { readManifest } from '../../store/runs.ts';
import { type Store, unlessDamaged } from '../../store/store.ts';
import type { Session } from '../session.ts';
import { pendingActions } from './actions.ts';

/** A token is the start of its listing's hash, and long enough that no other listing can be made to fit it. */
const TOKEN_CHARS = 16;
const MAX_LISTED = 10_000;
const PARALLEL_READS = 16;

const Listing = z.strictObject({
  listed: z.array(
    z.object({
      run: z.string(),
      nonce: z.string(),
      id: z.string(),
      digest: z.string(),
      title: z.string(),
      isRisky: z.boolean(),
    }),
  ),
});
export type ListingEntry = z.infer<typeof Listing>['listed'][number];

/** What waits for a decision, in one run or in all, with its risks and the token of the whole list. */
export async function listActions(session: Session, only?: Manifest): Promise<ListedAction[]> {
  const limit = pLimit(PARALLEL_READS);
  const pending = await pendingActions(session, only);
  const actions = await Promise.all(pending.map((action) => limit(withRisks, session.store, action)));
  if (actions.length === 0) return [];
  const token = await storeListing(session.store, actions).catch((error) => {
    session.notify(`These cannot be decided at once. ${messageOf(error)}`);
    return undefined;
  });
  return actions.map((action) => ({ ...action, token }));
}

export async function findListing(store: Store, token: string): Promise<ListingEntry[]> {
  if (!new RegExp(`^[0-9a-f]{${TOKEN_CHARS}}$`).test(token))
    throw new UsageError(`A token has ${TOKEN_CHARS} characters, of 0-9 and a-f. Copy it from \`muster approvals\`.`);
  const names = await store.list(`artifacts/${token.slice(0, 2)}`);
  const [ref, ...others] = names.filter((name) => isRef(name) && name.startsWith(token));
  const bytes = ref && others.length === 0 ? await unlessDamaged(getArtifact(store, ref)) : undefined;
  const { data } = Listing.safeParse(parseJson(String(bytes)));
  if (data) return data.listed;
  throw new UsageError(
    `${store.location} has no list with the token ${token}; \`muster gc\` removes them. Run \`muster approvals\` again.`,
  );
}

/** Its warnings include lost tests and risky edits. Like its title, they are read by its digest. */
async function withRisks(store: Store, action: PendingAction): Promise<ListedAction> {
  const damage: string[] = [];
  const preview = await unlessDamaged(getJsonArtifact<Preview>(store, action.digest), damage);
  return { ...action, title: preview?.title ?? action.title, risks: preview?.warnings ?? damage };
}

async function storeListing(store: Store, actions: ListedAction[]): Promise<string> {
  if (actions.length > MAX_LISTED) throw new UsageError('The limit is 10,000 actions: list one run at a time.');
  const listed: ListingEntry[] = [];
  for (const [run, own] of groupBy(actions, (action) => action.run)) {
    const { nonce } = await readManifest(store, run);
    for (const { id, digest, title, risks } of own)
      listed.push({ run, nonce, id, digest, title, isRisky: risks.length > 0 });
  }
  return (await putJsonArtifact(store, { listed })).slice(0, TOKEN_CHARS);
}
