import type { Mismatch, Replay } from '../../contracts/replay.ts';
import { proofOf } from '../../signatures/record.ts';
import { readState } from '../../store/runs.ts';
import type { OpenedRun } from './open.ts';

/** Holds every decision of a run against its pinned approvers. It needs only the store, or a bundle, and ssh-keygen. */
export async function verifySignatures({
  session: { store, env },
  manifest,
}: OpenedRun): Promise<Pick<Replay, 'signatures'> & { unproven?: Mismatch }> {
  if (!manifest.approvers) return {};
  const signatures: Replay['signatures'] = [];
  for (const action of (await readState(store, manifest)).actions) {
    const proof = await proofOf({ store, manifest, env }, action);
    if ('unproven' in proof) return { unproven: { where: `the signatures of ${action.id}`, problem: proof.unproven } };
    signatures.push(...proof.map((signature) => ({ action: action.id, ...signature })));
  }
  return { signatures };
}
