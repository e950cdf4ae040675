import type { Statement } from '../../contracts/approvers.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { type Action, whyDoubled } from '../../contracts/protocol/actions.ts';
import { signAll } from '../../signatures/ssh-keygen.ts';
import { textOf, verify } from '../../signatures/statement.ts';
import type { Session } from '../session.ts';

type Wish = Omit<Statement, 'action' | 'digest'> & { sign?: string };

/** What a signed decision adds to its signal. One that could not count is refused here, before anything is sent. */
export async function signedFields(
  session: Session,
  manifest: Manifest,
  action: Action,
  wish: Wish,
  made?: string,
): Promise<{ signature: string; by: string }> {
  const { run } = manifest;
  const { id, digest } = action;
  const statement = { ...wish, action: id, digest };
  if (made === undefined && !wish.sign) {
    throw new UsageError(
      `Run ${run} has approvers, so a decision must be signed: muster ${wish.decision} ${run} ${id} --sign KEYFILE`,
    );
  }
  const [signature = ''] =
    made === undefined ? await signAll([textOf(manifest, statement)], wish.sign ?? '', session) : [made];
  const verdict = await verify(manifest, { ...statement, signature }, new Date().toISOString(), session.env);
  if ('refused' in verdict) throw refusal(verdict.refused);
  const doubled = whyDoubled(action, verdict);
  if (doubled) throw refusal(doubled);
  return { signature, by: verdict.by };
}

export function refusal(reason: string): UsageError {
  return new UsageError(`The decision was refused, and changed nothing. ${reason}`);
}

export function hasNoApprovers(run: string): string {
  return `Run ${run} was launched without approvers, so its decisions are not signed.`;
}
