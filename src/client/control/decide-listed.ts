import pLimit from 'p-limit';
import type { ListedOutcome } from '../../contracts/actions.ts';
import { groupBy } from '../../contracts/collections.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { signAll } from '../../signatures/ssh-keygen.ts';
import { textOf } from '../../signatures/statement.ts';
import { findManifest, readState } from '../../store/runs.ts';
import { driveRun, type Watching } from '../hosting/drive.ts';
import { findAction, pendingOf } from '../inspect/actions.ts';
import { findListing, type ListingEntry } from '../inspect/listing.ts';
import type { Session } from '../session.ts';
import { type Choice, checkNote, decide, requireAccepted } from './decide.ts';
import type { PendingCommand } from './execution.ts';

export interface ListedChoice extends Pick<Choice, 'by' | 'note' | 'sign'> {
  decision: 'approve' | 'reject';
  /** Also decide the actions that were set apart for their risks. */
  risky?: boolean;
}

/** Each has a worker of its own in this process. */
const RUNS_AT_ONCE = 2;

/** One listed action on its way. */
interface Item {
  entry: ListingEntry;
  manifest: Manifest;
  choice: Choice;
  signature?: string;
  pending?: PendingCommand;
}

/** Why an action was not decided. One that fails keeps no other from its decision. */
type Faults = Map<ListingEntry, string>;

/** Decides the actions of one listing, each by the digest that it had then, and goes on with their runs. */
export async function decideListed(
  session: Session,
  token: string,
  { risky, ...choice }: ListedChoice,
  watching: Watching = {},
): Promise<ListedOutcome[]> {
  checkNote(choice.note);
  const entries = await findListing(session.store, token);
  const isChosen = ({ isRisky }: ListingEntry) => risky || !isRisky;
  const faults: Faults = new Map();
  const { items, open } = await findItems(session, entries.filter(isChosen), choice, faults);
  await sign(session, open, choice);
  for (const item of open) {
    await catchFault(faults, [item.entry], async () => {
      if (watching.signal?.aborted) throw new UsageError('The command was stopped before it sent this one.');
      item.pending = await decide(session, item.manifest, item.choice, item.signature);
    });
  }
  await driveAll(session, open, watching, faults);

  const outcomes = new Map<ListingEntry, Partial<ListedOutcome>>();
  for (const item of items.filter(({ entry }) => !faults.has(entry)))
    await catchFault(faults, [item.entry], async () => outcomes.set(item.entry, await outcomeOf(session, item)));
  return entries.map((entry) => {
    const { run, id, digest, title } = entry;
    const result = isChosen(entry) ? 'refused' : 'set_apart';
    return { run, id, digest, title, result, reason: faults.get(entry), ...outcomes.get(entry) };
  });
}

/** `open` are those that still wait. The others get no signal, so a command can be repeated. */
async function findItems({ store }: Session, entries: ListingEntry[], choice: ListedChoice, faults: Faults) {
  const items: Item[] = [];
  const open: Item[] = [];
  for (const [run, own] of groupBy(entries, (entry) => entry.run)) {
    await catchFault(faults, own, async () => {
      const manifest = await findManifest(store, run);
      if (!manifest || manifest.nonce !== own[0]?.nonce) throw new UsageError(`Run ${run} has been removed.`);
      const { actions } = await readState(store, manifest);
      for (const entry of own) {
        const { id, digest } = entry;
        const item = { entry, manifest, choice: { ...choice, action: id, digest, sign: undefined } };
        items.push(item);
        if (actions.some((each) => each.id === id && each.digest === digest && each.status === 'requested'))
          open.push(item);
      }
    });
  }
  return { items, open };
}

/** Before anything is sent, and in one go. */
async function sign(session: Session, items: Item[], { decision, note = '', sign: keyFile }: ListedChoice) {
  const guarded = items.filter(({ manifest }) => manifest.approvers);
  if (!guarded[0]) return;
  if (!keyFile)
    throw new UsageError(`Run ${guarded[0].entry.run} has approvers, so add --sign KEYFILE. Nothing was decided.`);
  const texts = guarded.map(({ manifest, entry: { id, digest } }) =>
    textOf(manifest, { action: id, digest, decision, note }),
  );
  const signatures = await signAll(texts, keyFile, session);
  for (const [index, item] of guarded.entries()) item.signature = signatures[index];
}

/** A campaign serves all its runs, and signals arrive in order, so the answer to its last covers the rest. */
async function driveAll(session: Session, items: Item[], watching: Watching, faults: Faults): Promise<void> {
  const sent = items.filter(({ pending }) => pending);
  const groups = groupBy(sent, ({ manifest }) => manifest.parent?.run ?? manifest.run);
  async function drive(run: string, group: Item[]): Promise<void> {
    const last = group.at(-1);
    if (!last?.pending || watching.signal?.aborted) return;
    const members = last.pending.members && Object.assign({}, ...group.map(({ pending }) => pending?.members));
    await driveRun(session, last.manifest, { ...last.pending, members }, watching).catch((error) => {
      const reason = `The decision was sent, but \`muster resume ${run}\` must take it up. ${messageOf(error)}`;
      for (const { entry } of group) faults.set(entry, reason);
    });
  }
  const limit = pLimit(RUNS_AT_ONCE);
  await Promise.all([...groups].map(([run, group]) => limit(drive, run, group)));
}

async function outcomeOf(session: Session, { manifest, choice, pending }: Item): Promise<Partial<ListedOutcome>> {
  await requireAccepted(session, manifest, choice, pending);
  const state = await readState(session.store, manifest);
  const action = findAction(state, choice.action);
  const isHeard = action.decision || state.decisions.some(({ ticket }) => ticket && ticket === pending?.ticket);
  if (!isHeard)
    throw new UsageError(
      `The decision has had no effect yet. See \`muster resume ${manifest.parent?.run ?? manifest.run}\`.`,
    );
  const { status, signatures } = pendingOf(manifest, action);
  return { result: 'accepted', status, signatures, outcome: action.outcome };
}

async function catchFault(faults: Faults, entries: ListingEntry[], work: () => Promise<unknown>): Promise<void> {
  await work().catch((error) => {
    for (const entry of entries) faults.set(entry, messageOf(error));
  });
}
