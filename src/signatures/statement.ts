import type { Statement } from '../contracts/approvers.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Signature, SignedDecision } from '../contracts/protocol/actions.ts';
import type { RunRef } from '../contracts/protocol/run-state.ts';
import { isValidAt } from './approvers.ts';
import { signerOf } from './ssh-keygen.ts';

/** The bytes that are signed, which users also write by hand. Only the note can span lines, so it comes last. */
export function textOf(
  { run, nonce }: RunRef,
  { action, digest, decision, only, except, rebase, note }: Statement,
): string {
  const lines = [
    ...[`run ${run}`, `nonce ${nonce}`, `action ${action}`, `digest ${digest}`, `decision ${decision}`],
    ...(only ?? []).map((glob) => `only ${glob}`),
    ...(except ?? []).map((glob) => `except ${glob}`),
    ...(rebase ? ['rebase'] : []),
    ...(note ? [`note ${note}`] : []),
  ];
  return `${lines.join('\n')}\n`;
}

/** Whose signature it is, among the run's approvers at that time; or why it is no one's. */
export async function verify(
  { run, nonce, approvers }: Manifest,
  signed: SignedDecision,
  at: string,
  env: NodeJS.ProcessEnv,
): Promise<Signature | { refused: string }> {
  const { action, digest, decision, note, only = [], except = [], signature } = signed;
  // With a line break in one of these, two decisions could have the same text.
  if ([action, digest, decision, ...only, ...except].some((field) => field.includes('\n')))
    return { refused: 'In a signed decision only the note can have a line break.' };
  const key = await signerOf(textOf({ run, nonce }, signed), signature, { env });
  if (!key) return { refused: `The signature is not one of this decision on ${action} of run ${run}.` };
  const listed = approvers?.keys.filter(({ fingerprint }) => fingerprint === key) ?? [];
  const valid = listed.find((each) => isValidAt(at, each));
  if (valid) return { by: valid.person, key, decision, note, at };
  const [lapsed] = listed;
  if (!lapsed) return { refused: `The key ${key} is not among the approvers that the run was launched with.` };
  const { person, validAfter = at, validBefore } = lapsed;
  return {
    refused: `The key of ${person} ${validAfter > at ? `is not valid until ${validAfter}` : `expired at ${validBefore}`}.`,
  };
}
