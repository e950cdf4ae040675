import type { Planning } from '../../../agents/planning/assign.ts';
import type { Panelist } from '../../../contracts/agent.ts';
import { chunks, countBy, groupBy } from '../../../contracts/collections.ts';
import type { Finding } from '../../../contracts/findings.ts';
import { panelistsOf } from '../../../contracts/manifest.ts';
import { judge } from '../../../record/judge.ts';
import { resultsOf } from '../../../record/ledger.ts';
import { scanOnce } from '../scan.ts';
import { type VerifierTask, verifiersOf } from '../types.ts';
import { verdictsOf } from '../verdicts.ts';

const FINDINGS_EACH = 6;
const TRIES = 2;

/** One verifier for each finding that has no verdict, or one from each model of the playbook's panel. */
export async function planVerifiers(planning: Planning): Promise<VerifierTask[]> {
  const { manifest, ledger } = planning;
  const scan = await scanOnce(planning);
  const open = judge(ledger, scan.candidates, verdictsOf(ledger)).findings.filter(({ verdict }) => !verdict);
  if (!manifest.panel) return verifiersFor(open, planning);
  return panelistsOf(manifest).flatMap((panelist) => verifiersFor(open, planning, panelist));
}

/** Findings of one file share a verifier, and so the reading of it. One whose verifier failed gets one to itself. */
function verifiersFor(open: Finding[], { ledger, epoch }: Planning, panelist?: Panelist): VerifierTask[] {
  const earlier = verifiersOf(ledger).filter(({ task }) => task.panelist?.index === panelist?.index);
  const judged = new Set(resultsOf(earlier).flatMap(({ verdicts }) => Object.keys(verdicts)));
  const tries = new Map(
    countBy(
      earlier.flatMap(({ task, batch }) => (batch.epoch === epoch ? task.findings : [])),
      ({ id }) => id,
    ),
  );
  const due = open.filter(({ id }) => !judged.has(id) && (tries.get(id) ?? 0) < TRIES);
  // Most severe first, so that a budget which runs out leaves the least important unverified.
  const groups = groupBy(due, ({ id, evidence }) => (tries.has(id) ? id : `file ${evidence[0]?.path}`));
  return [...groups.values()]
    .flatMap((group) => chunks(group, FINDINGS_EACH))
    .map((findings) => ({ role: 'verifier', findings, panelist }));
}
