import type { Manifest } from '../contracts/manifest.ts';
import type { Action } from '../contracts/protocol/actions.ts';
import type { ActionReport } from '../contracts/report.ts';

const STATUS_WORDS: Record<Action['status'], string> = {
  requested: 'is waiting for a decision, and has not run',
  approved: 'was approved, and has not run yet',
  rejected: 'was rejected, and did not run',
  revised: 'was sent back to be changed, and did not run',
  executing: 'is running',
  done: 'was done',
  failed: 'failed',
  unknown: 'may or may not have happened',
  undone: 'was done, and then undone',
};

export function describeAction({ id, title, status, decision, outcome }: Action): string {
  const note = decision?.note ? ` Their note: ${decision.note}` : '';
  return `Action ${id} (${title}) ${STATUS_WORDS[status]}.${note}${outcome ? ` ${outcome}` : ''}`;
}

/** Empty for a run without approvers. */
export function signaturesOf(
  { approvers }: Manifest,
  { status, signatures: given = [] }: Action,
): Pick<ActionReport, 'signatures'> {
  if (!approvers) return {};
  const { required } = approvers;
  return { signatures: { required, needed: status === 'requested' ? required - given.length : 0, given } };
}

/** A rejection is a decision, not a gap. A failure is one, unless the same thing was asked for again. */
export function actionGaps(actions: readonly Action[]): string[] {
  const isLast = (action: Action) =>
    actions.findLast(({ kind, subject }) => kind === action.kind && subject === action.subject) === action;
  return actions
    .filter((action) => action.status === 'unknown' || (action.status === 'failed' && !action.stale && isLast(action)))
    .map(describeAction);
}

/** Whether a person has been asked this, and asking again would only repeat it. A resumed run does ask again what never happened. */
export function hasBeenAsked(
  actions: readonly Action[],
  { kind, subject }: Pick<Action, 'kind' | 'subject'>,
  epoch: number,
): boolean {
  const last = actions.findLast((action) => action.kind === kind && action.subject === subject);
  if (!last || last.status === 'revised') return false;
  return last.epoch === epoch || last.status === 'done' || last.status === 'unknown';
}
