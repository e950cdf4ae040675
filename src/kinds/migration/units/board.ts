import { isDone } from '../../../record/ledger.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { planOf, playbookOf, unitsOf } from '../plan/plan.ts';
import type { MigrationPlanning } from '../stack.ts';
import { type MigratorEntry, wasOnlyTested } from '../types.ts';
import type { Holding } from './starts.ts';

/** Where each unit stands in this epoch. A unit here is the part of a planned one that is not yet settled. */
export class Board {
  readonly units: string[][];
  /** Counts the fan-outs of units. A refill belongs to the last. */
  readonly round: number;
  /** The migrators of the last fan-out. */
  readonly wave: MigratorEntry[];
  readonly running: MigratorEntry[];
  private readonly tries = new Map<string, MigratorEntry[]>();
  private readonly unitAt = new Map<string, string[]>();
  private readonly waits = new Map<string, string[][]>();
  private readonly reached = new Map<string[], Set<string[]>>();

  constructor(
    private readonly planning: MigrationPlanning,
    isRefill = false,
  ) {
    const { stack, epoch } = planning;
    const { rename } = playbookOf(planning);
    this.units = unitsOf(planning)
      .map((unit) => unit.filter((path) => !stack.settled.has(path)))
      .filter((unit) => unit.length > 0);
    for (const unit of this.units)
      for (const path of unit) this.unitAt.set(path, unit).set(renamedPath(path, rename), unit);
    const entries = stack.sinceRebase.filter(({ task, batch }) => task.stage === 'unit' && batch.epoch === epoch);
    for (const entry of entries)
      for (const path of entry.task.sources) this.tries.set(path, [...this.triesOf(path), entry]);
    for (const { files, on } of planOf(planning).waits ?? [])
      for (const path of files) this.waits.set(path, [...(this.waits.get(path) ?? []), on]);
    this.round = entries.reduce((last, { batch }) => Math.max(last, batch.round ?? 0), 0);
    this.wave = entries.filter(({ batch }) => (batch.round ?? 0) === this.round);
    // Outside a fan-out, one that has no result could not be run.
    this.running = isRefill ? this.wave.filter(({ result }) => !result) : [];
  }

  triesOf(path = ''): MigratorEntry[] {
    return this.tries.get(path) ?? [];
  }

  /** The last try that could ask a model. */
  lastTry([path]: string[]): MigratorEntry | undefined {
    return this.triesOf(path).findLast((entry) => !wasOnlyTested(entry));
  }

  /** The units that no model could yet be asked about. */
  get fresh(): string[][] {
    const isFresh = (path = '') =>
      this.triesOf(path).every((entry) => wasOnlyTested(entry) && !isDone(entry) && !this.running.includes(entry));
    return this.units.filter(([path]) => isFresh(path));
  }

  /** The migrators that had the last word on some unit, and failed. */
  get failed(): MigratorEntry[] {
    const last = new Set(this.units.flatMap((unit) => this.lastTry(unit) ?? []));
    return [...last].filter((entry) => entry.result?.stop && !this.running.includes(entry));
  }

  /** By its path in the snapshot, or the one that the playbook gives it. */
  unitOf(path: string): string[] | undefined {
    return this.unitAt.get(path);
  }

  /** The unsettled units that it waits for: by the plan, or because its test failed in them and they can go first. */
  awaitedBy(unit: string[]): string[][] {
    const blamed = this.unitsBeside(unit, this.blamedBy(unit)).filter((other) => !this.reachedFrom(other).has(unit));
    return [...new Set([...this.unitsBeside(unit, this.plannedBefore(unit)), ...blamed])];
  }

  private plannedBefore(unit: string[]): string[] {
    return unit.flatMap((path) => this.waits.get(path) ?? []).flat();
  }

  private blamedBy([path]: string[]): string[] {
    const { isDeferred, blamed } = this.triesOf(path).at(-1)?.result ?? {};
    return (isDeferred && blamed?.named) || [];
  }

  private unitsBeside(unit: string[], paths: string[]): string[][] {
    return [...new Set(paths.map((path) => this.unitAt.get(path)))].filter(
      (other): other is string[] => !!other && other !== unit,
    );
  }

  /** All that would have to go before it, if every wait held. */
  private reachedFrom(start: string[]): Set<string[]> {
    const known = this.reached.get(start);
    if (known) return known;
    const reached = new Set([start]);
    for (const unit of reached)
      for (const other of this.unitsBeside(unit, [...this.plannedBefore(unit), ...this.blamedBy(unit)]))
        reached.add(other);
    this.reached.set(start, reached);
    return reached;
  }

  /** With the rest of each path's unit, and all that a migrator which failed on it held. */
  holdingFor(paths: string[]): Holding {
    const all = new Set(paths);
    for (const path of all) {
      const unit = this.unitOf(path) ?? [];
      const last = this.lastTry(unit);
      for (const other of [...unit, ...(last?.result?.stop ? [...last.task.sources, ...last.task.files] : [])])
        if (this.unitOf(other) || !this.planning.stack.settled.has(other) || last?.task.files.includes(other))
          all.add(other);
    }
    return {
      sources: [...new Set([...all].flatMap((path) => this.unitOf(path) ?? []))].sort(),
      shared: [...all].filter((path) => !this.unitOf(path)).sort(),
    };
  }
}

/** Two agents must never hold one file, so what overlaps is made one. */
export function joinOverlapping<T extends Holding>(holdings: T[]): { holding: Holding; parts: T[] }[] {
  const holderOf = new Map<string, T[]>();
  const pathsOf = ({ sources, shared }: Holding) => [...sources, ...shared];
  for (const holding of holdings) {
    const parts = [...[...new Set(pathsOf(holding).map((path) => holderOf.get(path) ?? []))].flat(), holding];
    for (const path of parts.flatMap(pathsOf)) holderOf.set(path, parts);
  }
  const all = (parts: T[], key: keyof Holding) => [...new Set(parts.flatMap((part) => part[key]))];
  return [...new Set(holderOf.values())].map((parts) => ({
    holding: { sources: all(parts, 'sources'), shared: all(parts, 'shared') },
    parts,
  }));
}
