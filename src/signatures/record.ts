// Signatures are kept in the store, which someone who can only reach Temporal cannot write to. A workflow's state is
// what they can forge, so nothing here takes its word.
import { counted, uniqueBy } from '../contracts/collections.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { Action, Signature, SignedDecision } from '../contracts/protocol/actions.ts';
import { shortHash } from '../store/artifacts.ts';
import { runKey } from '../store/runs.ts';
import { checksummed, getJson, type Store, unlessDamaged } from '../store/store.ts';
import { textOf, verify } from './statement.ts';

export interface SignatureContext {
  store: Store;
  manifest: Manifest;
  env: NodeJS.ProcessEnv;
}

/** `at` is when the host took it, by the host's clock. */
type Recorded = SignedDecision & { at: string };

/** Keeps a decision's signature if it is an approver's. */
export async function recordSignature(
  { store, manifest, env }: SignatureContext,
  signed: SignedDecision,
): Promise<Signature | { refused: string }> {
  const verdict = await verify(manifest, signed, new Date().toISOString(), env);
  if ('refused' in verdict) return verdict;
  const name = shortHash([verdict.key, textOf(manifest, signed)], 32);
  const key = `${folderOf(manifest, signed.action, signed.digest)}/${name}.json`;
  const earlier = await unlessDamaged(getJson<Recorded>(store, key));
  if (!earlier) await store.put(key, checksummed({ ...signed, at: verdict.at } satisfies Recorded));
  return { ...verdict, at: earlier?.at ?? verdict.at };
}

/** Why an action may not be carried out. Undefined if enough people have approved it, and none has turned it down. */
export async function whyNotApproved(context: SignatureContext, action: Action): Promise<string | undefined> {
  const signatures = await signaturesOf(context, action);
  const objection = signatures.find(({ decision }) => decision !== 'approve');
  if (objection) return `${objection.by} has signed a decision to ${objection.decision} ${action.id}.`;
  return whyTooFew(context.manifest, action, signatures);
}

/** The recorded signatures that an action's state rests on, verified again; or what the state claims without one. */
export async function proofOf(context: SignatureContext, action: Action): Promise<Signature[] | { unproven: string }> {
  const { id, digest, status, decision, signatures: proof = [] } = action;
  const recorded = await signaturesOf(context, action);
  for (const claim of proof) {
    if (!recorded.some((each) => isSame(each, claim)))
      return { unproven: `There is no valid signature of ${claim.by} to ${claim.decision} ${id}.` };
  }
  const isOpen = !decision && (status === 'requested' || status === 'failed');
  if (isOpen) return proof;
  if (decision && decision.decision !== 'approve' && (status === 'rejected' || status === 'revised')) {
    const text = textOf(context.manifest, { ...decision, action: id, digest });
    const isSigned = recorded.some((each) => each.text === text && each.by === decision.by);
    return isSigned
      ? proof
      : { unproven: `There is no valid signature of ${decision.by} to ${decision.decision} ${id}.` };
  }
  const approvals = proof.filter((each) => each.decision === 'approve');
  const unproven = whyTooFew(context.manifest, action, approvals);
  return unproven ? { unproven } : proof;
}

function isSame(a: Signature, b: Signature): boolean {
  return a.by === b.by && a.key === b.key && a.decision === b.decision && a.note === b.note && a.at === b.at;
}

function whyTooFew({ approvers }: Manifest, { id }: Action, approvals: Signature[]): string | undefined {
  const [count, required] = [uniqueBy(approvals, ({ by }) => by).length, approvers?.required ?? 0];
  return count < required
    ? `${id} needs the approval of ${counted(required, 'person', 'people')}, and ${count} signed.`
    : undefined;
}

async function signaturesOf({ store, manifest, env }: SignatureContext, { id: action, digest }: Action) {
  const folder = folderOf(manifest, action, digest);
  const signatures: (Signature & { text: string })[] = [];
  for (const name of await store.list(folder)) {
    const recorded = await unlessDamaged(getJson<Recorded>(store, `${folder}/${name}`));
    if (!recorded) continue;
    const signed = { ...recorded, action, digest };
    const verdict = await verify(manifest, signed, recorded.at, env);
    if ('by' in verdict) signatures.push({ ...verdict, text: textOf(manifest, signed) });
  }
  return signatures;
}

/** A hash, since a forged id must not lead out of the run's folder. */
function folderOf({ run }: Manifest, action: string, digest: string): string {
  return runKey(run, `signatures/${shortHash([action, digest], 32)}`);
}
