import type { Planning } from '../../../agents/planning/assign.ts';
import type { Changes } from '../../../contracts/changes.ts';
import { counted } from '../../../contracts/collections.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { Delta } from '../../../contracts/migration.ts';
import type { Action } from '../../../contracts/protocol.ts';
import { isDone } from '../../../record/ledger.ts';
import { putArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import type { Edited } from '../../../workspace/editing/draft.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { settledPaths, unitsOf } from '../assess.ts';
import { migrationOf } from '../playbook.ts';
import { pathsByModel, refOf, type Stack } from '../stack.ts';
import type { MigratorTask } from '../types.ts';

export interface MigrationPlanning extends Planning {
  stack: Stack;
}

const FIRST_WAVE = 4;
const GROWTH = 4;
const MAX_WAVE = 1024;
const MAX_EXAMPLE_CHARS = 8000;

/** What all of a batch's tasks have in common. */
export async function taskOn(
  { store, stack, actions }: MigrationPlanning,
  stage: MigratorTask['stage'],
  base: Changes,
): Promise<MigratorTask> {
  const common = { sources: [], files: [], globs: [], ruled: {}, test: null, notes: revisionNotes(actions) };
  return {
    role: 'migrator',
    stage,
    ...common,
    base: await putJsonArtifact(store, base),
    setUpWith: stack.setUpWith,
  };
}

/** `finish` is done again whenever the combination under it has changed. */
export async function planStage(planning: MigrationPlanning, name: 'prepare' | 'finish'): Promise<MigratorTask[]> {
  const { manifest, stack, epoch } = planning;
  const { files = [], goal, run } = migrationOf(manifest)[name] ?? {};
  const base = name === 'prepare' ? {} : stack.combined.changes;
  const earlier = stack.at(name).filter(({ task }) => task.base === refOf(base));
  const hasNothingToFinish = name === 'finish' && stack.pieces().length === 0 && settledPaths(stack).size === 0;
  if ((!goal && !run) || hasNothingToFinish || earlier.some((entry) => isDone(entry) || entry.batch.epoch === epoch))
    return [];
  return [
    {
      ...(await taskOn(planning, name, base)),
      globs: files,
      command: run || undefined,
      instruction: goal || undefined,
    },
  ];
}

/** The first unit alone, and again after each note on it. */
export async function planPilot(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const last = planning.stack.at('unit').at(-1);
  const isRevised = planning.actions.findLast(({ kind }) => kind === 'continue_after_pilot')?.status === 'revised';
  const isDue = !last || (last.batch.phase === 'pilot' && (isRevised || !last.result));
  return isDue ? unitTasks(planning, unitsOf(planning).slice(0, 1), false) : [];
}

/** Waves grow while most of their units pass, so that a wrong playbook costs little. */
export function planWave(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const { size, failed } = lastWave(planning);
  const grown = Math.min(MAX_WAVE, Math.max(FIRST_WAVE, failed * 2 < size ? size * GROWTH : size));
  // With no model there is nothing to be saved by going slowly.
  return unitTasks(planning, openUnits(planning).slice(0, planning.manifest.models ? grown : MAX_WAVE), true);
}

/** Why the run should pause after a wave, if it should. */
export function judgeWave(planning: MigrationPlanning): string | null {
  const { size, failed } = lastWave(planning);
  const { models, run } = planning.manifest;
  const left = openUnits(planning).length;
  if (!models || left === 0 || failed * 2 <= size) return null;
  return (
    `${failed} of the last ${counted(size, 'unit')} failed, so the other ${left} have not been started. ` +
    `See why with \`muster report ${run}\`. Then go on with \`muster resume ${run}\`, or cancel it and fix the playbook.`
  );
}

function lastWave({ stack }: MigrationPlanning): { size: number; failed: number } {
  const units = stack.at('unit');
  const wave = units.filter(({ batch }) => batch === units.at(-1)?.batch);
  return { size: wave.length, failed: wave.filter((entry) => !isDone(entry)).length };
}

export function openUnits(planning: MigrationPlanning): string[][] {
  const { stack, epoch } = planning;
  const tried = stack.at('unit').flatMap(({ task, batch }) => (batch.epoch === epoch ? task.sources : []));
  const closed = new Set([...settledPaths(stack), ...tried]);
  return unitsOf(planning).filter((unit) => !unit.every((path) => closed.has(path)));
}

/** Every try starts from the prepared snapshot, since a rewrite that is applied twice may not be right. */
async function unitTasks(
  planning: MigrationPlanning,
  units: string[][],
  withExample: boolean,
): Promise<MigratorTask[]> {
  if (units.length === 0) return [];
  const { manifest, stack } = planning;
  const { test, done, rewrites, rename } = migrationOf(manifest);
  const common = {
    ...(await taskOn(planning, 'unit', stack.prepared.changes)),
    test,
    example: withExample ? await exampleOf(planning) : undefined,
  };
  const { delta, rewritten, refused, nameOf } = await applyRules(planning, stack.prepared.changes, units.flat());
  const canTell =
    done.absent.length + done.present.length > 0 || (!manifest.models && rewrites.length + rename.length > 0);
  return units.map((sources) => {
    const files = sources.map(nameOf);
    const ruled = filterDelta(delta, (path) => sources.includes(path) || files.includes(path));
    const failure = describeRefusals(files, refused);
    if (failure) return { ...common, sources, files, ruled, failure };
    // A passing test alone shows nothing: it also passed before. And no rule knows of a reviewer's note.
    const rulesMaySuffice =
      (canTell || files.some((path) => rewritten.has(path))) && !(manifest.models && common.notes.length > 0);
    return { ...common, sources, files, ruled, rulesMaySuffice };
  });
}

export function describeRefusals(files: string[], refused: Map<string, string>): string | undefined {
  const lines = files.flatMap((path) =>
    refused.has(path) ? `The rewrites were not applied to ${path}: ${refused.get(path)}.` : [],
  );
  return lines.join(' ') || undefined;
}

/** The playbook's renames and then its rewrites, on many files at once. */
export async function applyRules({ manifest, workspace }: MigrationPlanning, base: Changes, paths: string[]) {
  const { rename, rewrites } = migrationOf(manifest);
  const nameOf = (path: string) => renamedPath(path, rename);
  const before = await workspace.draft(base);
  const present = paths.filter((path) => before.file(path));
  const moves: Delta[] = [];
  for (const path of present.filter((old) => nameOf(old) !== old)) {
    moves.push(deltaOf(base, orRefuse(await before.move(path, nameOf(path)), `rename ${path}`).changes));
  }
  const renamed = await workspace.draft(applyDelta(base, ...moves));
  const { changes, counts, refused } = orRefuse(
    await renamed.rewrite(present.map(nameOf), rewrites, 'real'),
    'apply its rewrites',
  );
  return {
    delta: deltaOf(base, changes),
    rewritten: new Set(Object.keys(counts)),
    refused: new Map(Object.entries(refused)),
    nameOf,
  };
}

function orRefuse<Extra>(edited: Edited<Extra>, what: string): { changes: Changes } & Extra {
  if ('problem' in edited)
    throw new UsageError(`The playbook cannot ${what}: ${edited.problem.message} Fix it and launch again.`);
  return edited;
}

/** The first accepted diff that a model made, or else the first that rules did. */
async function exampleOf({ stack, workspace, store }: MigrationPlanning): Promise<string | undefined> {
  const changed = stack.combined.layers.filter(
    ({ task, edits }) => task.stage === 'unit' && Object.keys(edits).length > 0,
  );
  const layer = changed.find((candidate) => pathsByModel(candidate).length > 0) ?? changed[0];
  if (!layer) return undefined;
  const { changes } = stack.prepared;
  const diff = await diffText(await workspace.draft(changes), await workspace.draft(applyDelta(changes, layer.edits)));
  const shown =
    diff.length > MAX_EXAMPLE_CHARS
      ? `${diff.slice(0, diff.lastIndexOf('\n', MAX_EXAMPLE_CHARS))}\n(The rest is left out.)`
      : diff;
  return putArtifact(store, shown);
}

/** What people have asked to have changed, oldest first. */
export function revisionNotes(actions: readonly Action[]): string[] {
  const aboutEdits = actions.filter(({ kind }) => kind === 'create_branch' || kind === 'continue_after_pilot');
  return aboutEdits.flatMap(({ decision }) => (decision?.decision === 'revise' ? decision.note : []));
}
