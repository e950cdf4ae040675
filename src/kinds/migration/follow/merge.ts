// Merges a base that has moved into a pull request. As in a rebase, rules are applied anew, and other edits are merged.
import type { Changes } from '../../../contracts/changes.ts';
import { someOf } from '../../../contracts/collections.ts';
import { UsageError } from '../../../contracts/errors.ts';
import { putArtifact } from '../../../store/artifacts.ts';
import { withUpdates } from '../../../workspace/editing/content.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import type { Draft } from '../../../workspace/editing/draft.ts';
import { type MergedFile, mergeFiles } from '../../../workspace/editing/merge.ts';
import { hasConditions, unfinishedAmong } from '../conditions.ts';
import { playbookOf, unitsOf } from '../plan/plan.ts';
import { selectedAmong } from '../plan/units.ts';
import type { MigrationPlanning } from '../stack.ts';
import { applyRules } from '../units/rules.ts';
import { openedBy } from './record.ts';
import type { UpdateStart } from './types.ts';

/** One migrator holds them all. */
const MAX_OPEN_FILES = 40;

/** The files where the two parted, in the pull request, and on its base. */
interface Sides {
  common: Draft;
  ours: Draft;
  theirs: Draft;
}

type Merged = Pick<UpdateStart, 'open' | 'example' | 'added' | 'warnings'> & { changes: Changes };

/**
 * `sources` are the files that the playbook is for, and `others` those that people have changed in the pull request.
 * Undefined if nothing conflicts. Throws a UsageError if it takes a person.
 */
export async function mergeInBase(
  planning: MigrationPlanning,
  sides: Sides,
  sources: ReadonlySet<string>,
  others: ReadonlySet<string>,
): Promise<Merged | undefined> {
  const { store, workspace, manifest } = planning;
  const plain = await mergeFiles(store, sides.common, sides.ours, sides.theirs);
  if (plain.every(({ updates }) => updates)) return undefined;

  const added = await newlySelected(planning, sides);
  const shared = plain.filter(({ origin }) => sources.has(origin));
  let merge = await mergeAfterRules(planning, sides, shared, added);
  // Rules must not make a conflict where git sees none.
  const isWorse = ({ origin, updates }: MergedFile) =>
    updates && merge.conflicts.some((conflict) => conflict.origin === merge.nameOf(origin));
  const helped = shared.filter((file) => !isWorse(file));
  if (helped.length < shared.length) merge = await mergeAfterRules(planning, sides, helped, added);

  const { common, theirs, conflicts, nameOf } = merge;
  const clashing = new Set(conflicts.flatMap(({ origin, path }) => [origin, path]));
  const redone = conflicts.flatMap(({ origin }) => (theirs.file(origin) ? origin : []));
  const byOthers = [...clashing].filter((path) => others.has(path));
  requireResolvable(planning, theirs, redone, byOthers);
  const own = deltaOf(common.changes, sides.ours.changes);
  const kept = filterDelta(own, (path) => !clashing.has(path));
  const changes = withUpdates(workspace.snapshot, applyDelta(theirs.changes, kept), merge.updates);

  const playbook = playbookOf(planning);
  const failing = (draft: Draft, paths: string[]) =>
    unfinishedAmong(
      draft,
      paths.filter((path) => draft.file(path)),
      playbook,
    );
  const mergedPaths = shared.map(({ path }) => path).filter((path) => !clashing.has(path));
  const failedBefore = await failing(sides.ours, mergedPaths);
  const unfinished = new Set([
    ...(await failing(await workspace.draft(changes), [...mergedPaths, ...added.map(nameOf)])),
    ...(hasConditions(playbook) ? [] : added.map(nameOf).filter((path) => !merge.rewritten.has(path))),
  ]);
  const wanted = [...unfinished].filter((path) => !failedBefore.has(path));
  const open = manifest.models ? [...redone, ...wanted].slice(0, MAX_OPEN_FILES) : [];
  const left = wanted.filter((path) => !open.includes(path));
  const gone = conflicts.flatMap(({ origin }) => (theirs.file(origin) ? [] : origin));
  const dropped = filterDelta(own, (path) => clashing.has(path));
  const lost = await workspace.draft(applyDelta(common.changes, dropped));
  return {
    changes,
    open,
    example: redone.length > 0 ? await putArtifact(store, await diffText(common, lost)) : undefined,
    added: [...new Set([...added, ...added.map(nameOf)])],
    warnings: [
      ...(gone.length > 0 ? [`The base no longer has ${someOf(gone)}, so the edits there are dropped.`] : []),
      ...(left.length > 0
        ? [`The base has brought what may need the migration, and is not migrated: ${someOf(left)}.`]
        : []),
    ],
  };
}

/** With rules applied to both the common files and the base's, all that is left to merge is what rules did not make. */
async function mergeAfterRules(planning: MigrationPlanning, sides: Sides, shared: MergedFile[], added: string[]) {
  const { store, workspace } = planning;
  const paths = shared.map(({ origin }) => origin);
  const playbook = playbookOf(planning);
  const before = await applyRules(planning, playbook, sides.common.changes, paths);
  const { delta, nameOf, rewritten } = await applyRules(planning, playbook, sides.theirs.changes, [...paths, ...added]);
  const common = await workspace.draft(applyDelta(sides.common.changes, before.delta));
  const theirs = await workspace.draft(applyDelta(sides.theirs.changes, delta));
  const files = await mergeFiles(store, common, sides.ours, theirs);
  const conflicts = files.filter(({ updates }) => !updates);
  return { common, theirs, nameOf, rewritten, conflicts, updates: files.flatMap(({ updates = [] }) => updates) };
}

/** A model never chooses between a person's lines and the base's. */
function requireResolvable({ manifest }: MigrationPlanning, theirs: Draft, redone: string[], byOthers: string[]): void {
  const unreadable = redone.filter((path) => theirs.file(path)?.unreadable);
  if (byOthers.length > 0)
    throw new UsageError(`It is in ${someOf(byOthers)}, which a person has changed in the pull request.`);
  if (unreadable.length > 0) throw new UsageError(`It is in ${someOf(unreadable)}, which cannot be edited as text.`);
  if (redone.length > MAX_OPEN_FILES)
    throw new UsageError(`It is in over ${MAX_OPEN_FILES} files that rules cannot merge, which is the limit.`);
  if (redone.length > 0 && !manifest.models)
    throw new UsageError(`Rules cannot merge ${someOf(redone)}, and the run has no model.`);
}

/** The files that the base has added or changed, and that now need the migration. No part of a split answers for them. */
async function newlySelected(planning: MigrationPlanning, { common, ours, theirs }: Sides): Promise<string[]> {
  const { manifest, stack } = planning;
  const { request } = manifest;
  if (request.mends || request.split || openedBy(planning).length > 1) return [];
  const own = deltaOf(common.changes, ours.changes);
  const failed = new Set(unitsOf(planning).flatMap((unit) => unit.filter((path) => !stack.settled.has(path))));
  const isDecided = (path: string) =>
    Object.hasOwn(own, path) || stack.changedPaths.has(path) || stack.takenOut.has(path) || failed.has(path);
  const touched = Object.keys(deltaOf(common.changes, theirs.changes));
  const files = touched.flatMap((path) => (isDecided(path) ? [] : (theirs.file(path) ?? [])));
  return selectedAmong(planning, theirs, files);
}
