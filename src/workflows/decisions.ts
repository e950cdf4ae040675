import type { Action, Decision, DecisionRecord, Revision, RunState } from '../contracts/protocol.ts';

const STATUS_AFTER = { approve: 'approved', reject: 'rejected', revise: 'revised' } as const;
/** Refusals beyond these are forgotten, oldest first. Decisions that won never are. */
const MAX_REFUSALS = 100;
const MAX_NOTE_CHARS = 4000;
const MAX_GLOBS = 100;
const MAX_GLOB_CHARS = 1000;

/** The first valid decision on an action wins. Every other signal is recorded as refused, and changes nothing. */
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
  const action = state.actions.find(({ id }) => id === record.action);
  const { decision, by, note, at } = record;
  const revision = decision === 'revise' ? revisionIn(signal) : {};
  record.refused = whyRefused(record, action, revision);
  if (action && isDecision(decision) && !record.refused) {
    action.status = STATUS_AFTER[decision];
    action.decision = { decision, by, note, at, ...revision };
  }
  state.decisions.push(record);
  const [oldest, ...later] = state.decisions.filter(({ refused }) => refused);
  if (oldest && later.length >= MAX_REFUSALS) state.decisions.splice(state.decisions.indexOf(oldest), 1);
}

/** Undefined if it is malformed. */
function revisionIn({ only, except, rebase }: Record<string, unknown>): Revision | undefined {
  const isGlob = (glob: unknown) => typeof glob === 'string' && glob !== '' && glob.length <= MAX_GLOB_CHARS;
  const revision: Revision = rebase === true ? { rebase } : {};
  for (const [key, given] of [
    ['only', only],
    ['except', except],
  ] as const) {
    const globs = [given ?? []].flat();
    if (globs.length > MAX_GLOBS || !globs.every(isGlob)) return undefined;
    if (globs.length > 0) revision[key] = globs.map(String);
  }
  return revision;
}

function whyRefused(
  { digest, decision, note }: DecisionRecord,
  action: Action | undefined,
  revision: Revision | undefined,
): string | undefined {
  if (!isDecision(decision)) return 'The decision must be approve, reject or revise.';
  if (!action) return 'The run has no such action.';
  if (digest !== action.digest) return `That is not the digest of ${action.id}.`;
  if (action.decision)
    return `${action.id} was already decided: ${action.decision.decision}, by ${action.decision.by}.`;
  if (action.status !== 'requested') return `${action.id} is not waiting for a decision: it has ${action.status}.`;
  if (!revision) return `"only" and "except" each take up to ${MAX_GLOBS} globs.`;
  if (Object.keys(revision).length > 0)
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
