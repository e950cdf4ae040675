// What a migrator starts from: the rules' edits, the learned rewrites', or those that an earlier one left.
import type { Changes } from '../../../contracts/changes.ts';
import { applyDelta, deltaOf, filterDelta, isSame, slotOf } from '../../../workspace/editing/delta.ts';
import { hasConditions, obstaclesIn } from '../conditions.ts';
import { playbookOf, unitsByPath, unitsOf } from '../plan/plan.ts';
import { revisionNotes } from '../revisions.ts';
import { type MigrationPlanning, pathsByModel, type Stack } from '../stack.ts';
import { presentPathIn } from '../trees.ts';
import type { Learning, MigratorEntry, MigratorTask } from '../types.ts';
import { applyRules, describeRefusals } from './rules.ts';

/** What one migrator is to hold: planned files by their paths in the snapshot, and others by their present ones. */
export interface Holding {
  sources: string[];
  shared: string[];
}

/** `isReady` if, as far as can be told without the test, it leaves a model nothing to do. */
export type UnitStart = Pick<
  MigratorTask,
  | 'sources'
  | 'files'
  | 'ruled'
  | 'learned'
  | 'kept'
  | 'keptSummary'
  | 'rulesMaySuffice'
  | 'mayDefer'
  | 'obstacle'
  | 'failure'
> & { isReady: boolean; earlierStop?: string };

/** Rules go only on files that no migrator has changed, since a rewrite that is applied twice may not be right. */
export async function startsOf(
  planning: MigrationPlanning,
  base: Changes,
  holdings: Holding[],
  learning?: Learning,
): Promise<UnitStart[]> {
  const { manifest, stack, workspace, actions } = planning;
  const playbook = playbookOf(planning);
  const isUntouched = (path: string) => isSame(slotOf(base, path), slotOf(stack.prepared.changes, path));
  const isOpen = (path: string) => isUntouched(path) && (!stack.settled.has(path) || base === stack.prepared.changes);
  const open = holdings.flatMap(({ sources }) => sources.filter(isOpen));
  const shared = holdings.flatMap((each) =>
    each.sources.length === 0 || each.sources.some(isOpen) ? each.shared.filter(isUntouched) : [],
  );
  const { delta, rewritten, refused, nameOf } = await applyRules(planning, playbook, base, open, shared);
  const pathInBase = presentPathIn(base);
  const presentName = (path: string) => (isOpen(path) ? nameOf(path) : pathInBase(path));

  const ruled = await workspace.draft(applyDelta(base, delta));
  const teachable = learning?.rewrites.length ? open.map(nameOf).filter((path) => ruled.file(path)) : [];
  const taught = await ruled.rewrite(teachable, learning?.rewrites ?? []);
  const changes = 'problem' in taught ? ruled.changes : taught.changes;
  const learned = filterDelta(
    deltaOf(base, changes),
    (path) => !isSame(slotOf(changes, path), slotOf(ruled.changes, path)),
  );
  const unmet = await obstaclesIn(await workspace.draft(changes), open.map(nameOf), playbook);

  const earlier = lastFailures(stack, base);
  const unitAt = unitsByPath(unitsOf(planning));
  // A passing test alone shows nothing: it also passed before.
  const canTell =
    hasConditions(playbook) || (!manifest.models && playbook.rewrites.length + playbook.rename.length > 0);
  const isAccountedFor = (source: string) => {
    const { result } = earlier.get(source) ?? {};
    if (result) return result.attempts.length > 0 && !result.needs;
    const isChanged = (path: string) => rewritten.has(path) || (learning?.isComplete && Object.hasOwn(learned, path));
    return canTell || (unitAt.get(source) ?? []).map(nameOf).some(isChanged);
  };
  // No rule knows of a reviewer's note.
  const isNoted = manifest.models && revisionNotes(actions).length > 0;

  return holdings.map(({ sources, shared: granted }) => {
    const files = [...new Set([...sources.map(presentName), ...granted])];
    const held = new Set([...sources, ...files]);
    const entries = [...new Set([...held].flatMap((path) => earlier.get(path) ?? []))];
    const own = {
      ruled: filterDelta(delta, (path) => held.has(path)),
      learned: filterDelta(learned, (path) => held.has(path) && !earlier.has(path)),
    };
    const keptOf = (entry: MigratorEntry) => {
      const edits = entry.result?.edits ?? {};
      const isHeld = (path: string) => held.has(path) || held.has(Object(edits[path]?.is).from);
      return Object.entries(filterDelta(edits, (path) => isHeld(path) && earlier.get(path) === entry));
    };
    const kept = {
      ...filterDelta({ ...own.ruled, ...own.learned }, (path) => !earlier.has(path)),
      ...Object.fromEntries(entries.flatMap(keptOf)),
    };
    const failure = describeRefusals(
      files.filter((path) => !earlier.has(path)),
      refused,
    );
    const rulesMaySuffice = !failure && !isNoted && sources.every(isAccountedFor);
    return {
      sources,
      files,
      ruled: own.ruled,
      ...(Object.keys(own.learned).length > 0 && { learned: own.learned }),
      ...(entries.length > 0 && {
        kept,
        keptSummary: entries.flatMap(({ result }) => result?.summary || []).join('\n'),
        earlierStop: entries.at(-1)?.result?.stop?.message,
      }),
      failure,
      rulesMaySuffice,
      obstacle: files.map((path) => unmet.get(path)).find(Boolean),
      isReady: rulesMaySuffice && entries.length === 0 && !files.some((path) => unmet.has(path)),
    };
  });
}

/** By path, the last migrator that failed on it, if a model's edits are there to keep and they still fit. */
function lastFailures(stack: Stack, base: Changes): Map<string, MigratorEntry> {
  const failures = new Map<string, MigratorEntry>();
  for (const entry of stack.entries.filter(({ task, result }) => result && !(task.onlyTests && result.stop))) {
    const { task, result } = entry;
    const edits = Object.entries(result?.edits ?? {});
    const fits = (path: string) => edits.every(([each, { was }]) => each !== path || isSame(was, slotOf(base, path)));
    const isWorthKeeping = result?.stop && pathsByModel({ result }).length > 0;
    for (const path of [...task.sources, ...task.files, ...edits.map(([each]) => each)]) {
      if (isWorthKeeping && fits(path)) failures.set(path, entry);
      else failures.delete(path);
    }
  }
  return failures;
}
