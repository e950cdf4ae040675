// Puts the result on the commit at which the launch's branch now stands. Only what that has changed is looked at again.
import type { Changes } from '../../../contracts/changes.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { planScope } from '../../../plan/scope.ts';
import { putArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta, slotOf } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import { mergeFiles } from '../../../workspace/editing/merge.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { Repository } from '../../../workspace/git/repository.ts';
import { changesUpTo } from '../../../workspace/git/upstream.ts';
import { unmetConditions } from '../conditions.ts';
import { provesFixes } from '../fixes/tries.ts';
import { playbookOf, unitsOf } from '../plan/plan.ts';
import { planMigrationUnits } from '../plan/units.ts';
import { revisionsOf } from '../revisions.ts';
import { pathsByModel } from '../stack.ts';
import type { Rebase } from '../types.ts';
import type { MigrationPlanning } from '../units/tasks.ts';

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
  const playbook = playbookOf(planning);
  // Each fix is carried over by itself, and proven again.
  const { layers, changes } = provesFixes(manifest) ? stack.prepared : stack.combined;
  const [base, ours, theirs] = await Promise.all([
    workspace.draft(stack.untouched),
    workspace.draft(changes),
    workspace.draft(upstream),
  ]);
  const edits = new Map(Object.entries(stack.rebase?.edits ?? {}));
  const [conflicts, merged, redone] = [new Map<string, string>(), new Map<string, string>(), new Set<string>()];

  for (const { origin, path, updates } of await mergeFiles(store, base, ours, theirs)) {
    const isOwn = (each: string) => each === origin || each === path;
    const holders = layers.filter((layer) => Object.keys(layer.edits).some(isOwn));
    const isByRule = holders.every((layer) => layer.task.stage === 'unit' && !pathsByModel(layer).some(isOwn));
    // Rules are applied anew, which also catches what the other side has added.
    const kept = isByRule ? undefined : updates;
    for (const layer of holders) {
      const others = filterDelta(edits.get(layer.task.agent) ?? layer.edits, (each) => !isOwn(each));
      const own = (layer === holders.at(-1) && kept) || [];
      const delta: Delta = Object.fromEntries(own.map(([each, is]) => [each, { was: slotOf(upstream, each), is }]));
      edits.set(layer.task.agent, { ...others, ...delta });
    }
    if (kept) merged.set(origin, path);
    else if (theirs.file(origin)) redone.add(origin);
    if (kept || isByRule || !theirs.file(origin)) continue;
    const change = filterDelta(deltaOf(base.changes, changes), isOwn);
    conflicts.set(
      origin,
      await putArtifact(store, await diffText(base, await workspace.draft(applyDelta(base.changes, change)))),
    );
  }

  const result = await workspace.draft(
    applyDelta(upstream, ...layers.map((layer) => edits.get(layer.task.agent) ?? layer.edits)),
  );
  const planned = new Set(unitsOf(planning).flat());
  const touched = Object.keys(deltaOf(base.changes, upstream));
  const files = touched.flatMap((path) =>
    merged.has(path) || stack.takenOut.has(path) || (manifest.request.mends && !planned.has(path))
      ? []
      : (theirs.file(path) ?? []),
  );
  const selected = await planMigrationUnits(
    theirs,
    planScope(files, manifest.request).files,
    { ...playbook, rename: [] },
    manifest.request,
  );
  const mergedUnits = [...merged].filter(([origin]) => planned.has(origin));
  const unmet = new Set(
    (
      await unmetConditions(
        result,
        mergedUnits.map(([, path]) => path),
        playbook,
      )
    ).map(({ path }) => path),
  );
  // A manifest that a model changed is installed only if a person has approved that.
  const wasSetUp = actions.some(({ kind, status }) => kind === 'run_setup' && status === 'done');
  const manifests = filterDelta(deltaOf(upstream, result.changes), (path) => wasSetUp && isManifest(path));
  return {
    upstream: await putJsonArtifact(store, upstream),
    setUpWith: await putJsonArtifact(store, applyDelta(upstream, manifests)),
    migrators: stack.entries.length,
    actions: actions.length,
    edits: Object.fromEntries(edits),
    reopened: [
      ...new Set([
        ...redone,
        ...selected.flat(),
        ...mergedUnits.flatMap(([origin, path]) => (unmet.has(path) ? origin : [])),
      ]),
    ],
    gone: touched.filter((path) => planned.has(path) && !theirs.file(path)),
    conflicts: Object.fromEntries(conflicts),
  };
}
