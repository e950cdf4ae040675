import type { Planning } from '../../agents/planning/assign.ts';
import type { Result } from '../../contracts/agent.ts';
import type { Changes } from '../../contracts/changes.ts';
import type { Delta, Slot } from '../../contracts/migration.ts';
import type { Ref } from '../../contracts/snapshot.ts';
import type { RunRecord } from '../../record/record.ts';
import { getJsonArtifact, sha256 } from '../../store/artifacts.ts';
import { unlessDamaged } from '../../store/store.ts';
import { applyDelta, deltaOf, filterDelta, isSame } from '../../workspace/editing/delta.ts';
import { Tries } from './fixes/tries.ts';
import { rebasesOf, type TakenOut, takenOutOf } from './revisions.ts';
import {
  type MigratorEntry,
  type MigratorTask,
  type MigratorWork,
  migratorsOf,
  notesOf,
  type Rebase,
} from './types.ts';

export interface MigrationPlanning extends Planning {
  stack: Stack;
}

/** One migrator's accepted edits. */
export interface Layer extends MigratorEntry {
  result: Result<MigratorWork>;
  /** The planned files that it has settled. A rebase may have opened some again. */
  sources: string[];
  /** With what `setup` changed when it was run again for them, such as a lock file. */
  edits: Delta;
}

export interface Tree {
  changes: Changes;
  layers: Layer[];
}

/** A migration's edits, stacked in plan order. Every tree that is tested or offered is read off it. */
export class Stack {
  readonly entries: MigratorEntry[];
  /** Where the units are findings. */
  readonly tries: Tries;
  readonly leftOut: ReadonlySet<string>;
  /** The last one that took place. */
  readonly rebase: Rebase | undefined;
  readonly sinceRebase: MigratorEntry[];
  /** After `prepare`. */
  readonly prepared: Tree;
  /** With the units, follow-ups and repairs. */
  readonly combined: Tree;
  /** With `finish`, if that has run on just this combination. */
  readonly result: Tree;
  /** The planned files for which an accepted layer answers. */
  readonly settled: ReadonlySet<string>;
  /** Where the result differs from the untouched files. */
  readonly changedPaths: ReadonlySet<string>;
  /** Whether `setup` changed any file when it was run again. */
  readonly hasSetUpWritten: boolean;
  private readonly accepted: Layer[];

  private constructor(
    record: RunRecord,
    setUps: Map<string, Delta>,
    /** The stored `Changes` that `setup` last ran on. */
    readonly setUpWith: Ref | undefined,
    /** The files before the migration: no changes, or those that a rebase has brought. */
    readonly untouched: Changes,
    readonly takenOut: ReadonlyMap<string, TakenOut>,
  ) {
    this.hasSetUpWritten = [...setUps.values()].some((delta) => Object.keys(delta).length > 0);
    this.entries = migratorsOf(record.ledger);
    this.leftOut = new Set(notesOf(record, 'left out').flatMap(({ agents }) => agents));
    const rebases = rebasesOf(record);
    this.rebase = rebases.at(-1);
    this.sinceRebase = this.entries.slice(this.rebase?.migrators);
    const reopenedAt = new Map(
      rebases.flatMap(({ reopened = [], migrators = 0 }) => reopened.map((path) => [path, migrators] as const)),
    );
    this.tries = new Tries(record, takenOut);
    const { upheld } = this.tries;
    const lastPilot = this.entries.findLast(({ batch }) => batch.phase === 'pilot');
    this.accepted = this.entries.flatMap((entry, index) => {
      const { task, batch, result } = entry;
      if (result?.status !== 'done' || (batch.phase === 'pilot' && entry !== lastPilot)) return [];
      if (task.stage === 'fix' && !upheld.has(task.agent)) return [];
      const all = this.rebase?.edits?.[task.agent] ?? withSetUp(result.edits, setUps.get(task.agent));
      const edits = filterDelta(all, (path) => (takenOut.get(path)?.notes ?? -1) < task.notes.length);
      return { ...entry, result, edits, sources: task.sources.filter((path) => index >= (reopenedAt.get(path) ?? 0)) };
    });
    const layersAt = (stage: MigratorTask['stage']) => this.accepted.filter(({ task }) => task.stage === stage);
    this.prepared = stackOn({ changes: untouched, layers: [] }, layersAt('prepare').slice(-1));
    this.combined = this.without([]);
    const base = refOf(this.combined.changes);
    const finishes = layersAt('finish').filter(({ task }) => task.base === base);
    this.result = stackOn(this.combined, finishes.slice(-1));
    this.settled = new Set(this.combined.layers.flatMap(({ sources }) => sources));
    this.changedPaths = new Set(Object.keys(deltaOf(untouched, this.result.changes)));
  }

  static async of(record: RunRecord): Promise<Stack> {
    const load = async (ref?: Ref) =>
      (ref && (await unlessDamaged(getJsonArtifact<Changes>(record.store, ref), record.damage))) || {};
    const rebase = rebasesOf(record).at(-1);
    const setUps = new Map<string, Delta>();
    let setUpWith = rebase?.setUpWith;
    for (const [index, { kind, status, subject, receipt }] of record.actions.entries()) {
      const { manifests, changes } = receipt?.data ?? {};
      if (kind !== 'run_setup' || status !== 'done' || !manifests || !changes) continue;
      const before = await load(manifests);
      setUps.set(subject, deltaOf(before, { ...before, ...(await load(changes)) }));
      if (index >= (rebase?.actions ?? 0)) setUpWith = manifests;
    }
    return new Stack(record, setUps, setUpWith, await load(rebase?.upstream), await takenOutOf(record));
  }

  at(stage: MigratorTask['stage']): MigratorEntry[] {
    return this.entries.filter(({ task }) => task.stage === stage);
  }

  /** The units of the combination in which a model had a hand. */
  get unitsByModel(): Layer[] {
    return this.combined.layers.filter((layer) => layer.task.stage === 'unit' && pathsByModel(layer).length > 0);
  }

  /** The combination, less some agents' edits and any that were made on top of those. */
  private without(agents: readonly string[]): Tree {
    const omitted = new Set([...this.leftOut, ...agents]);
    return stackOn(
      this.prepared,
      this.accepted.filter(({ task }) => !isStage(task) && !omitted.has(task.agent)),
    );
  }

  /** The same, with as much of `finish` as does not depend on which units are in it. */
  finishedWithout(agents: readonly string[]): Changes {
    const unitPaths = new Set(
      this.pieces()
        .flat()
        .flatMap(({ edits }) => Object.keys(edits)),
    );
    const finish = this.result.layers.find(({ task }) => task.stage === 'finish')?.edits ?? {};
    return applyDelta(
      this.without(agents).changes,
      filterDelta(finish, (path) => !unitPaths.has(path)),
    );
  }

  /** The layers that stand or fall together, because they touch the same files. */
  pieces(): Layer[][] {
    const pieces = new Set<Layer[]>();
    const pieceAt = new Map<string, Layer[]>();
    for (const layer of this.combined.layers) {
      if (isStage(layer.task) || Object.keys(layer.edits).length === 0) continue;
      const touched = new Set(Object.keys(layer.edits).map((path) => pieceAt.get(path) ?? []));
      const piece = [...[...touched].flat(), layer];
      for (const old of touched) pieces.delete(old);
      for (const path of piece.flatMap(({ edits }) => Object.keys(edits))) pieceAt.set(path, piece);
      pieces.add(piece);
    }
    return [...pieces];
  }
}

/** The name that these changes have, or would have, as an artifact. */
export function refOf(changes: Changes): Ref {
  return sha256(JSON.stringify(changes));
}

/** The paths in which a model had a hand. */
export function pathsByModel({ result }: { result: MigratorWork }): string[] {
  const { edits, mechanical } = result;
  return Object.keys({ ...edits, ...mechanical }).filter((path) => !isSame(edits[path]?.is, mechanical[path]?.is));
}

/** The paths that learned rewrites changed, and no model after them. */
export function pathsByLearning({ task: { learned = {} }, result }: Pick<Layer, 'task' | 'result'>): string[] {
  return Object.keys(learned).filter((path) => isSame(learned[path]?.is, result.edits[path]?.is));
}

/** Under both their old and their new names. */
export function originsOf(layers: readonly Layer[], pathsOf: (layer: Layer) => string[]): Set<string> {
  return new Set(
    layers.flatMap((layer) =>
      pathsOf(layer).flatMap((path) => {
        const content = layer.edits[path]?.is;
        if (content === undefined) return [];
        return typeof content === 'object' && content?.from ? [path, content.from] : [path];
      }),
    ),
  );
}

export function isStage({ stage }: MigratorTask): boolean {
  return stage === 'prepare' || stage === 'finish';
}

/** A layer that was made on something which no longer stands is passed over. */
function stackOn(tree: Tree, layers: Layer[]): Tree {
  const slots = new Map<string, Slot>(Object.entries(tree.changes));
  const fitting = layers.filter(({ edits }) => {
    const entries = Object.entries(edits);
    if (!entries.every(([path, { was }]) => isSame(was, slots.has(path) ? slots.get(path) : 'original'))) return false;
    for (const [path, { is }] of entries) slots.set(path, is);
    return true;
  });
  return {
    changes: applyDelta(tree.changes, ...fitting.map(({ edits }) => edits)),
    layers: [...tree.layers, ...fitting],
  };
}

function withSetUp(edits: Delta, setUp: Delta = {}): Delta {
  const later = Object.entries(setUp).map(([path, { was, is }]) => [path, { was: (edits[path] ?? { was }).was, is }]);
  return { ...edits, ...Object.fromEntries(later) };
}
