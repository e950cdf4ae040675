// A migration's plan, its tests and the proofs of its fixes, for a reviewer.

import type { ReviewedFile } from '../../contracts/actions.ts';
import type { Paging } from '../../contracts/browsing.ts';
import type { Changes } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Tests } from '../../contracts/report.ts';
import type { PlanView, ProofRecord, ProofView } from '../../contracts/workings.ts';
import { pageOf } from '../../reports/browse.ts';
import { getArtifact, getJsonArtifact } from '../../store/artifacts.ts';
import { applyDelta } from '../../workspace/editing/delta.ts';
import { maskedDiff } from '../../workspace/editing/diff.ts';
import { risksOf } from '../../workspace/editing/risks.ts';
import { NotInBundle, withSource } from '../../workspace/snapshot/bundled.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { findAction } from './actions.ts';
import type { Viewer } from './viewer.ts';

export async function viewPlan(viewer: Viewer, paging: Paging): Promise<PlanView> {
  const { plan } = (await viewer.workings()) ?? {};
  if (!plan) throw new UsageError(`Run ${viewer.manifest.run} has no plan of units. Only a migration has.`);
  const coverage = new Map((await viewer.report()).coverage.files.map((file) => [file.path, file]));
  const numbers = new Map(plan.units.flatMap((unit, index) => unit.map((path) => [path, index + 1])));
  const page = pageOf(plan.units, paging);
  const items = page.items.map((paths, index) => {
    const number = page.offset + index + 1;
    const awaited = plan.waits.flatMap(({ files, on }) => (paths.some((path) => files.includes(path)) ? on : []));
    const after = new Set(awaited.flatMap((path) => numbers.get(path) ?? []).filter((other) => other < number));
    return {
      number,
      files: paths.flatMap((path) => coverage.get(path) ?? []),
      after: [...after].sort((a, b) => a - b),
    };
  });
  return {
    goal: viewer.manifest.request.playbook.goal,
    remarks: plan.remarks,
    playbook: plan.saved && (await getArtifact(viewer.session.store, plan.saved)).toString(),
    units: { ...page, items },
  };
}

export async function viewProof(viewer: Viewer, id: string): Promise<ProofView> {
  const fix = (await viewer.report()).fixes?.find(({ finding }) => finding === id);
  if (!fix) throw new UsageError(`Run ${viewer.manifest.run} was not to fix "${id}". Its report lists its findings.`);
  const proof = (await viewer.workings())?.proofs[id];
  if (!proof) return { ...fix, agents: [], files: [] };
  const { failure, verdict, agents } = proof;
  return { ...fix, failure, verdict, agents, files: await diffOf(viewer, proof) };
}

/** The final test of the tree that an action offers. A part of a split has that of the whole. */
export async function testsOfAction(viewer: Viewer, id: string): Promise<Tests | undefined> {
  const { kind, status, subject } = findAction(await viewer.state(), id);
  if (kind !== 'create_branch') return undefined;
  const isOpenPart = viewer.manifest.request.split && status !== 'revised';
  return (await viewer.workings())?.tests[subject] ?? (isOpenPart ? (await viewer.report()).tests : undefined);
}

/** Empty where a bundle does not hold the files. */
async function diffOf({ session, manifest }: Viewer, { base, edits }: ProofRecord): Promise<ReviewedFile[]> {
  const before = await getJsonArtifact<Changes>(session.store, base);
  const diffs = await withSource(session, manifest, async (snapshot) => {
    const workspace = new Workspace(session, manifest, snapshot);
    return maskedDiff(await workspace.draft(before), await workspace.draft(applyDelta(before, edits)));
  }).catch((error) => {
    if (error instanceof NotInBundle) return [];
    throw error;
  });
  return diffs.map((diff) => ({ ...diff, risks: risksOf(diff), byRule: false }));
}
