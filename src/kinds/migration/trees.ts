// What the parts of a migration ask of a tree of files.

import type { RunContext } from '../../agents/run-context.ts';
import type { Changes } from '../../contracts/changes.ts';
import type { Delta } from '../../contracts/migration.ts';
import { withUpdates } from '../../workspace/editing/content.ts';
import { applyDelta, deltaOf } from '../../workspace/editing/delta.ts';
import type { Draft } from '../../workspace/editing/draft.ts';
import { mergeFiles } from '../../workspace/editing/merge.ts';
import type { Source } from '../../workspace/source.ts';

export function isText(source: Source, path: string): boolean {
  const file = source.file(path);
  return file !== undefined && !file.unreadable;
}

/** From a file's path in the snapshot to the one that it has with these changes. */
export function presentPathIn(changes: Changes): (path: string) => string {
  const movedTo = new Map(Object.entries(changes).map(([path, content]) => [content?.from, path]));
  return (path) => movedTo.get(path) ?? path;
}

/** Edits that were made on `then`, as edits of `now`. Undefined if they conflict with what has changed since. */
export async function reapply(
  { store, workspace }: RunContext,
  edits: Delta,
  then: Draft,
  now: Changes,
): Promise<Delta | undefined> {
  const edited = await workspace.draft(applyDelta(then.changes, edits));
  const merged = await mergeFiles(store, then, edited, await workspace.draft(now));
  if (merged.some(({ updates }) => !updates)) return undefined;
  const updates = merged.flatMap((file) => file.updates ?? []);
  return deltaOf(now, withUpdates(workspace.snapshot, applyDelta(now, edits), updates));
}
