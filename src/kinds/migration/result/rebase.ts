// Puts the result on the commit at which the launch's branch now stands. Only what that has changed is looked at again.
import type { Changes } from '../../../contracts/changes.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { Delta } from '../../../contracts/migration.ts';
import type { Ref } from '../../../contracts/snapshot.ts';
import { putArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta, slotOf } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import type { Draft } from '../../../workspace/editing/draft.ts';
import { mergeFiles } from '../../../workspace/editing/merge.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { Repository } from '../../../workspace/git/repository.ts';
import { changesUpTo } from '../../../workspace/git/upstream.ts';
import { unfinishedAmong } from '../conditions.ts';
import { provesFixes } from '../fixes/tries.ts';
import { playbookOf, unitsOf } from '../plan/plan.ts';
import { selectedAmong } from '../plan/units.ts';
import { revisionsOf } from '../revisions.ts';
import { type MigrationPlanning, pathsByModel, type Tree } from '../stack.ts';
import { hasDone, type Rebase } from '../types.ts';

/** Reads the user's repository, so it runs on the host. */
export async function rebase(planning: MigrationPlanning): Promise<Rebase> {
  const { manifest, stack, actions, store } = planning;
  const { origin } = manifest.snapshot;
  const action = revisionsOf(actions).findLast(({ decision }) => decision?.rebase)?.id ?? '';
  const branch = manifest.checkout?.branch;
  try {
    if (!branch) throw new UsageError('The run was launched on no branch.');
    const commit = await new Repository(origin.repository ?? '').resolve(`refs/heads/${branch}`);
    if (!commit) throw new UsageError(`${branch} no longer exists.`);
    if (commit === (stack.rebase?.commit ?? origin.commit)) throw new UsageError(`${branch} has not moved.`);
    const upstream = await changesUpTo(store, origin, commit);
    const planned = unitsOf(planning).flat();
    if (planned.length > 0 && planned.every((path) => upstream[path] === null))
      throw new UsageError(
        `None of the migration's files is on ${branch} any more. If they have moved, launch it again there.`,
      );
    const moved = await moveOnto(planning, upstream);
    const { status, digest } = await planning.workspace.setUp(moved.setUpWith, planning.signal);
    if (status !== 'passed') throw new UsageError(`Setup fails on ${branch} as it is now:\n${digest}`);
    return { type: 'rebase', action, commit, ...moved };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { type: 'rebase', action, refused: error.message };
  }
}

async function moveOnto(planning: MigrationPlanning, upstream: Changes): Promise<Partial<Rebase>> {
  const { manifest, stack, actions, store, workspace } = planning;
  // Each fix is carried over by itself, and proven again.
  const tree = provesFixes(manifest) ? stack.prepared : stack.combined;
  const theirs = await workspace.draft(upstream);
  const { edits, conflicts, merged, redone } = await mergeLayers(planning, tree, theirs);
  const result = await workspace.draft(
    applyDelta(upstream, ...tree.layers.map((layer) => edits.get(layer.task.agent) ?? layer.edits)),
  );

  const planned = new Set(unitsOf(planning).flat());
  const touched = Object.keys(deltaOf(stack.untouched, upstream));
  const isDecided = (path: string) =>
    merged.has(path) || stack.takenOut.has(path) || (manifest.request.mends && !planned.has(path));
  const files = touched.flatMap((path) => (isDecided(path) ? [] : (theirs.file(path) ?? [])));
  const selected = await selectedAmong(planning, theirs, files);
  const mergedUnits = [...merged].filter(([origin]) => planned.has(origin));
  const mergedPaths = mergedUnits.map(([, path]) => path);
  const unmet = await unfinishedAmong(result, mergedPaths, playbookOf(planning));
  const unfinished = mergedUnits.flatMap(([origin, path]) => (unmet.has(path) ? origin : []));
  // A manifest that a model changed is installed only if a person has approved that.
  const wasSetUp = hasDone(planning, 'run_setup');
  const manifests = filterDelta(deltaOf(upstream, result.changes), (path) => wasSetUp && isManifest(path));
  return {
    upstream: await putJsonArtifact(store, upstream),
    setUpWith: await putJsonArtifact(store, applyDelta(upstream, manifests)),
    migrators: stack.entries.length,
    actions: actions.length,
    edits: Object.fromEntries(edits),
    reopened: [...new Set([...redone, ...selected, ...unfinished])],
    gone: touched.filter((path) => planned.has(path) && !theirs.file(path)),
    conflicts: Object.fromEntries(conflicts),
  };
}

/** Each file that both sides have changed is merged into its last layer, or taken out of all of them to be done again. */
async function mergeLayers({ stack, store, workspace }: MigrationPlanning, { layers, changes }: Tree, theirs: Draft) {
  const base = await workspace.draft(stack.untouched);
  const ours = await workspace.draft(changes);
  const edits = new Map(Object.entries(stack.rebase?.edits ?? {}));
  const conflicts = new Map<string, Ref>();
  /** From a file's old path to its present one. */
  const merged = new Map<string, string>();
  const redone = new Set<string>();

  for (const { origin, path, updates } of await mergeFiles(store, base, ours, theirs)) {
    const isOwn = (each: string) => each === origin || each === path;
    const holders = layers.filter((layer) => Object.keys(layer.edits).some(isOwn));
    const isByRule = holders.every((layer) => layer.task.stage === 'unit' && !pathsByModel(layer).some(isOwn));
    // Rules are applied anew, which also catches what the other side has added.
    const kept = isByRule ? undefined : updates;
    for (const layer of holders) {
      const others = filterDelta(edits.get(layer.task.agent) ?? layer.edits, (each) => !isOwn(each));
      const own = (layer === holders.at(-1) && kept) || [];
      const delta: Delta = Object.fromEntries(
        own.map(([each, is]) => [each, { was: slotOf(theirs.changes, each), is }]),
      );
      edits.set(layer.task.agent, { ...others, ...delta });
    }
    if (kept) merged.set(origin, path);
    else if (theirs.file(origin)) redone.add(origin);
    if (kept || isByRule || !theirs.file(origin)) continue;
    const lost = await workspace.draft(applyDelta(base.changes, filterDelta(deltaOf(base.changes, changes), isOwn)));
    conflicts.set(origin, await putArtifact(store, await diffText(base, lost)));
  }
  return { edits, conflicts, merged, redone };
}
