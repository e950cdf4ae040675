import type { Ref } from '../../../contracts/snapshot.ts';
import { putArtifact } from '../../../store/artifacts.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { diffText } from '../../../workspace/editing/diff.ts';
import { lessonOf } from '../learn/lesson.ts';
import { type MigrationPlanning, pathsByModel } from '../stack.ts';

const MAX_EXAMPLE_CHARS = 4000;
const MAX_EXAMPLE_FILES = 5;

/** The first accepted diff that a model made, here or in an earlier run of the campaign; or else the first that rules did. */
export async function exampleOf(planning: MigrationPlanning): Promise<Ref | undefined> {
  const { stack, workspace, store } = planning;
  const changed = stack.combined.layers.filter(
    ({ task, edits }) => task.stage === 'unit' && Object.keys(edits).length > 0,
  );
  const taught = (await lessonOf(planning))?.example;
  const layer = changed.find((candidate) => pathsByModel(candidate).length > 0) ?? (taught ? undefined : changed[0]);
  if (!layer) return taught;
  const { changes } = stack.prepared;
  const edits = Object.fromEntries(Object.entries(layer.edits).slice(0, MAX_EXAMPLE_FILES));
  const diff = await diffText(await workspace.draft(changes), await workspace.draft(applyDelta(changes, edits)));
  const shown =
    diff.length > MAX_EXAMPLE_CHARS
      ? `${diff.slice(0, diff.lastIndexOf('\n', MAX_EXAMPLE_CHARS))}\n(The rest is left out.)`
      : diff;
  return putArtifact(store, shown);
}
