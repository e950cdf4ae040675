import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Decision, Revision } from '../../contracts/protocol/actions.ts';
import { MAX_NOTE_CHARS } from '../../contracts/protocol/actions.ts';
import { signals } from '../../contracts/protocol/messages.ts';
import { hasEnded } from '../../contracts/protocol/run-state.ts';
import { resolveId } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { findAction } from '../inspect/actions.ts';
import type { Session } from '../session.ts';
import { accountName } from './account.ts';
import { type PendingCommand, signalOrStart } from './execution.ts';
import { checkRevision } from './revision.ts';
import { hasNoApprovers, refusal, signedFields } from './signing.ts';

export interface Choice extends Revision {
  action: string;
  decision: Decision;
  /** The action's digest, or its start. Without it the id alone names the content, since no id is ever reused. */
  digest?: string;
  /** A label, not proof. By default the name of the account. A signed decision has the name of its key's owner. */
  by?: string;
  note?: string;
  /** For a run with approvers: the file of an SSH key, private or, if an agent holds it, public. */
  sign?: string;
}

const MIN_DIGEST_CHARS = 8;

/**
 * Sends a decision. Drive the run, then ask `requireAccepted`: a signal has no answer of its own. `signature` is for a
 * caller that has signed many at once.
 */
export async function decide(
  session: Session,
  given: Manifest,
  choice: Choice,
  signature?: string,
): Promise<PendingCommand | undefined> {
  const [manifest, name] = await resolveId(session.store, given, choice.action);
  const state = await readState(session.store, manifest);
  const action = findAction(state, name);
  const { decision, note = '', by = accountName() } = choice;
  checkNote(note);
  const { only, except, rebase } = choice;
  if (decision === 'revise') await checkRevision(session, manifest, action, choice);
  else if (only || except || rebase) throw new UsageError('Only a revision takes `only`, `except` or `rebase`.');
  if (hasEnded(state.status)) return undefined;
  const digest = isDigestOf(action.digest, choice.digest) ? action.digest : choice.digest;
  const fields = { action: action.id, digest, decision, by, note, only, except, rebase };
  // What will be refused anyway is not worth a passphrase.
  const isOpen = action.status === 'requested' && digest === action.digest;
  if (choice.sign !== undefined && !manifest.approvers) session.notify(hasNoApprovers(manifest.run));
  const signed =
    manifest.approvers && isOpen && (await signedFields(session, manifest, action, { ...choice, note }, signature));
  return signalOrStart(session, manifest, { name: signals.decide, fields: { ...fields, ...signed } });
}

export function checkNote(note = ''): void {
  if (note.length > MAX_NOTE_CHARS) throw new UsageError(`A note can have ${MAX_NOTE_CHARS} characters. Shorten it.`);
}

/** Throws if the decision did not win. Repeating one that did is no error. */
export async function requireAccepted(
  session: Session,
  given: Manifest,
  choice: Choice,
  pending?: PendingCommand,
): Promise<void> {
  const [manifest, name] = await resolveId(session.store, given, choice.action);
  const state = await readState(session.store, manifest);
  const { id, digest, decision, status, stale, outcome } = findAction(state, name);
  if (!isDigestOf(digest, choice.digest))
    throw refusal(`That is not the digest of ${id}. Read it with \`muster show ${manifest.run} ${id}\`.`);
  const asked = ({ note = '', only = [], except = [], rebase = false }: Partial<Choice> = {}) =>
    JSON.stringify([note, only, except, rebase]);
  if (decision?.decision === choice.decision && (choice.decision !== 'revise' || asked(decision) === asked(choice)))
    return;
  if (decision) throw refusal(`${id} was already decided: ${decision.decision}, by ${decision.by} at ${decision.at}.`);
  if (stale) throw refusal(`${id} is no longer waiting for one: it was withdrawn. ${outcome}`);
  const refused = state.decisions.find(({ ticket }) => ticket && ticket === pending?.ticket)?.refused;
  if (refused || status !== 'requested')
    throw refusal(refused ?? `${id} is no longer waiting for one: it has ${status}.`);
}

function isDigestOf(digest: string, given: string | undefined): boolean {
  return given === undefined || (given.length >= MIN_DIGEST_CHARS && digest.startsWith(given));
}
