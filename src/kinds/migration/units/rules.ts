import type { RunContext } from '../../../agents/run-context.ts';
import type { Changes } from '../../../contracts/changes.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { Delta } from '../../../contracts/migration.ts';
import { applyDelta, deltaOf } from '../../../workspace/editing/delta.ts';
import type { Edited } from '../../../workspace/editing/draft.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { type MigrationPlaybook, viewFor } from '../playbook.ts';
import { isText } from '../trees.ts';

/** The playbook's renames and then its rewrites, on many files at once. `shared` files get only the rewrites. */
export async function applyRules(
  { workspace }: RunContext,
  playbook: MigrationPlaybook,
  base: Changes,
  paths: string[],
  shared: string[] = [],
) {
  const nameOf = (path: string) => renamedPath(path, playbook.rename);
  const before = await workspace.draft(base);
  const isEditable = (path: string) => isText(before, path);
  const present = paths.filter(isEditable);
  const moves: Delta[] = [];
  for (const path of present.filter((old) => nameOf(old) !== old)) {
    moves.push(deltaOf(base, orRefuse(await before.move(path, nameOf(path)), `rename ${path}`).changes));
  }
  const renamed = await workspace.draft(applyDelta(base, ...moves));
  const files = playbook.rewrites.length > 0 ? [...present.map(nameOf), ...shared.filter(isEditable)] : [];
  const { changes, counts, refused } = orRefuse(
    await renamed.rewrite(files, playbook.rewrites, viewFor(playbook)),
    'apply its rewrites',
  );
  return {
    delta: deltaOf(base, changes),
    rewritten: new Set(Object.keys(counts)),
    refused: new Map(Object.entries(refused)),
    nameOf,
  };
}

export function describeRefusals(files: string[], refused: Map<string, string>): string | undefined {
  const lines = files.flatMap((path) =>
    refused.has(path) ? `The rewrites were not applied to ${path}: ${refused.get(path)}.` : [],
  );
  return lines.join(' ') || undefined;
}

function orRefuse<Extra>(edited: Edited<Extra>, what: string): { changes: Changes } & Extra {
  if ('problem' in edited)
    throw new UsageError(`The playbook cannot ${what}: ${edited.problem.message} Fix it and launch again.`);
  return edited;
}
