import {
  type Action,
  type Decision,
  type DecisionRecord,
  MAX_GLOBS,
  MAX_NOTE_CHARS,
  type Revision,
  type Signature,
  type SignedDecision,
  whyDoubled,
} from '../contracts/protocol/actions.ts';
import type { RunState } from '../contracts/protocol/run-state.ts';

const STATUS_AFTER = { approve: 'approved', reject: 'rejected', revise: 'revised' } as const;
/** Refusals beyond these are forgotten, oldest first. Decisions that won never are. */
const MAX_REFUSALS = 100;
const MAX_GLOB_CHARS = 1000;
/** That of the largest RSA key has under 6,000. */
const MAX_SIGNATURE_CHARS = 8000;
/** They are part of the state, which must fit one of Temporal's payloads. */
const MAX_UNCHECKED_CHARS = 400_000;

/**
 * The first valid decision on an action wins. Every other signal is recorded as refused, and changes nothing. Where the
 * run has approvers, a decision first waits for its signature to be checked.
 */
export function decide(state: RunState, signal: Record<string, unknown>): void {
  const record: DecisionRecord = {
    action: textOf(signal.action, 100),
    digest: textOf(signal.digest, 100),
    decision: textOf(signal.decision, 100),
    by: textOf(signal.by, 200) || 'unnamed',
    note: textOf(signal.note, MAX_NOTE_CHARS),
    at: new Date().toISOString(),
    ticket: textOf(signal.ticket, 64) || undefined,
  };
  const { action: id, digest, decision, by, note, at } = record;
  const action = actionOf(state, record);
  const revision = decision === 'revise' ? revisionIn(signal) : {};
  record.refused = whyRefused(state, record, revision);
  if (action && isDecision(decision) && !record.refused) {
    if (state.requiredApprovals) {
      const signature = textOf(signal.signature, MAX_SIGNATURE_CHARS);
      record.refused = queueForChecking(state, record, { action: id, digest, decision, note, ...revision, signature });
      if (!record.refused) return;
    } else close(action, { decision, by, note, at, ...revision });
  }
  addRecord(state, record);
}

/** Returns why not, if it cannot be queued. */
function queueForChecking(state: RunState, record: DecisionRecord, signed: SignedDecision): string | undefined {
  if (!signed.signature) return 'The run has approvers, so a decision needs a signature.';
  const queue = [...(state.unchecked ?? []), { record, signed }];
  if (JSON.stringify(queue).length > MAX_UNCHECKED_CHARS)
    return 'Too many signatures wait to be checked. Send it again.';
  state.unchecked = queue;
  return undefined;
}

/** Counts a signature that has been checked. An approval needs enough people, and any other decision needs one. */
export function countSignature(
  state: RunState,
  record: DecisionRecord,
  signed: SignedDecision,
  verdict: Signature | { refused: string },
): void {
  const action = actionOf(state, record);
  if ('refused' in verdict || !action) {
    addRecord(state, { ...record, ...verdict });
    return;
  }
  const refused = whyDoubled(action, verdict);
  addRecord(state, { ...record, by: verdict.by, refused });
  if (refused) return;
  const { decision, note } = signed;
  action.signatures = [...(action.signatures ?? []), verdict];
  const by = action.signatures.filter((each) => each.decision === decision).map((each) => each.by);
  if (decision === 'approve' && by.length < (state.requiredApprovals ?? 0)) return;
  close(action, { decision, by: by.join(', '), note, at: record.at, ...revisionIn(signed) });
}

function close(action: Action, decision: NonNullable<Action['decision']>): void {
  action.status = STATUS_AFTER[decision.decision];
  action.decision = decision;
}

function addRecord(state: RunState, record: DecisionRecord): void {
  state.decisions.push(record);
  const [oldest, ...later] = state.decisions.filter(({ refused }) => refused);
  if (oldest && later.length >= MAX_REFUSALS) state.decisions.splice(state.decisions.indexOf(oldest), 1);
}

function actionOf({ actions }: RunState, { action }: DecisionRecord): Action | undefined {
  return actions.find(({ id }) => id === action);
}

/** Undefined if it is malformed. */
function revisionIn(fields: { [Key in keyof Revision]: unknown }): Revision | undefined {
  const isGlob = (glob: unknown) => typeof glob === 'string' && glob !== '' && glob.length <= MAX_GLOB_CHARS;
  const revision: Revision = fields.rebase === true ? { rebase: true } : {};
  for (const key of ['only', 'except'] as const) {
    const globs = [fields[key] ?? []].flat();
    if (globs.length > MAX_GLOBS || !globs.every(isGlob)) return undefined;
    if (globs.length > 0) revision[key] = globs.map(String);
  }
  return revision;
}

export function whyRefused(
  state: RunState,
  record: DecisionRecord,
  revision: Revision | undefined,
): string | undefined {
  const { digest, decision, note } = record;
  const action = actionOf(state, record);
  if (!isDecision(decision)) return 'The decision must be approve, reject or revise.';
  if (!action) return 'The run has no such action.';
  if (digest !== action.digest) return `That is not the digest of ${action.id}.`;
  if (action.decision)
    return `${action.id} was already decided: ${action.decision.decision}, by ${action.decision.by}.`;
  if (action.status !== 'requested') return `${action.id} is not waiting for a decision: it has ${action.status}.`;
  if (!revision) return `"only" and "except" each take up to ${MAX_GLOBS} globs.`;
  if (revision.only || revision.except || revision.rebase)
    return action.kind === 'create_branch'
      ? undefined
      : `Only a branch can be narrowed or rebased, and ${action.id} is none.`;
  return decision === 'revise' && note.trim() === '' ? 'A revision needs a note that says what to change.' : undefined;
}

function isDecision(text: string): text is Decision {
  return Object.hasOwn(STATUS_AFTER, text);
}

function textOf(value: unknown, maxChars: number): string {
  return typeof value === 'string' ? value.slice(0, maxChars) : '';
}
