import type { Proposal } from '../../../contracts/actions.ts';
import type { Changes } from '../../../contracts/changes.ts';
import { someOf } from '../../../contracts/collections.ts';
import type { BranchArgs } from '../../../effects/create-branch.ts';
import { leadsOf, resultsOf } from '../../../record/ledger.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { changesBetween } from '../../../workspace/editing/merge.ts';
import { fixCommits } from '../fixes/commits.ts';
import { fixesOf } from '../fixes/outcomes.ts';
import { provesFixes } from '../fixes/tries.ts';
import { migrationOf, slugOf } from '../playbook.ts';
import { revisionNotes } from '../revisions.ts';
import { type MigrationPlanning, originsOf, pathsByLearning, pathsByModel, refOf } from '../stack.ts';
import { notesOf, type Part } from '../types.ts';
import { commitsOf } from './commits.ts';
import { overviewOf } from './overview.ts';
import { reviewChanges } from './review.ts';
import { treeOfPart } from './split.ts';

/** One branch, or one for each part of a split. */
export async function proposeBranch(planning: MigrationPlanning): Promise<Proposal<BranchArgs>[]> {
  const { stack } = planning;
  if (stack.changedPaths.size === 0) return [];
  const { layers } = stack.result;
  const name = branchName(planning);
  const whole = await overviewOf(planning, name);
  const split = notesOf(planning, 'split').findLast((note) => note.changes === refOf(stack.result.changes));
  const parts: Part[] = split?.parts ?? [{ names: [], paths: [...stack.changedPaths] }];
  const isSplit = parts.length > 1;
  const branches = isSplit ? branchesOfParts(name, parts) : [name];
  const proposals: Proposal<BranchArgs>[] = [];
  for (const [index, { names, paths, remark }] of parts.entries()) {
    const branch = branches[index] ?? name;
    if (isSplit && isMade(planning, branch)) continue;
    const changes = isSplit ? treeOfPart(stack, paths) : stack.result.changes;
    const review = await reviewChanges(
      planning,
      stack.untouched,
      changes,
      originsOf(layers, pathsByModel),
      originsOf(layers, pathsByLearning),
    );
    review.warnings.unshift(...whole.warnings, ...(remark ? [remark] : []));
    if (isSplit) review.facts.push(['Part', `${index + 1} of ${parts.length}, for ${someOf(names)}; tested alone`]);
    review.facts.push(...whole.facts);
    if (whole.fixes) review.fixes = whole.fixes;

    const commits = await storeCommits(planning, changes);
    const base = stack.rebase?.commit;
    proposals.push({ kind: 'create_branch', args: { branch, commits, review, base }, subject: refOf(changes) });
  }
  return proposals;
}

async function storeCommits(planning: MigrationPlanning, changes: Changes): Promise<BranchArgs['commits']> {
  const { manifest, stack, store, workspace } = planning;
  const own = await changesBetween(store, await workspace.draft(stack.untouched), await workspace.draft(changes));
  const commits = provesFixes(manifest)
    ? await fixCommits(planning, fixesOf(planning, stack) ?? [], new Set(Object.keys(own)))
    : commitsOf({ changes: own, layers: stack.result.layers }, migrationOf(manifest));
  const stored: BranchArgs['commits'] = [];
  for (const commit of commits)
    stored.push({ message: commit.message, changes: await putJsonArtifact(store, commit.changes) });
  return stored;
}

/** One whose name is taken by an earlier part's also has its number. */
function branchesOfParts(name: string, parts: Part[]): string[] {
  const branches: string[] = [];
  for (const { names } of parts) {
    const plain = `${name}-${slugOf(names.slice(0, 3).join(' '))}`;
    branches.push(branches.includes(plain) ? `${plain}-${branches.length + 1}` : plain);
  }
  return branches;
}

/** Whether a part of a split has its branch already, and no note since could have changed it. */
function isMade({ actions, epoch }: MigrationPlanning, branch: string): boolean {
  const at = actions.findIndex(
    (action) => action.status === 'done' && action.epoch === epoch && action.receipt?.data.branch === branch,
  );
  const since = actions.filter(({ decision }) => (decision?.at ?? '') >= (actions[at]?.requestedAt ?? ''));
  return at >= 0 && revisionNotes(since).length === 0;
}

function branchName({ manifest, ledger, actions }: MigrationPlanning): string {
  const renaming = resultsOf(leadsOf(ledger))
    .flatMap(({ requests }) => requests)
    .findLast(({ kind }) => kind === 'create_branch');
  // A name that the user gave stands, until they ask for another.
  const mayRename = manifest.request.branch === undefined || actions.some(({ status }) => status === 'revised');
  return String((mayRename && renaming?.args.branch) || manifest.checkout?.newBranch);
}
