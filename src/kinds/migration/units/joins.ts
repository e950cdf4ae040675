// Which units have turned out to need each other, or a file that is in no unit.
import { planScope } from '../../../plan/scope.ts';
import { Mode } from '../../../workspace/git/objects.ts';
import { MAX_COUPLED_FILES } from '../plan/goal.ts';
import type { MigrationPlanning } from '../stack.ts';
import { type MigratorEntry, wasOnlyTested } from '../types.ts';
import { type Board, joinOverlapping } from './board.ts';
import type { Holding } from './starts.ts';

const MAX_TRIES = 4;
const MAX_TRIES_TOGETHER = 3;

/** Each holds more than the migrator that failed did. */
export function joinsOf(planning: MigrationPlanning, board: Board): Holding[] {
  const tested = new Set(board.fresh.flatMap(([path]) => board.triesOf(path).at(-1) ?? []));
  const wanted = [...board.failed, ...tested].flatMap((entry) => {
    const { sources, files, onlyTests } = entry.task;
    const own = new Set([...sources, ...files]);
    const tries = board.triesOf(sources[0]).filter((each) => !wasOnlyTested(each)).length;
    const isLatest = board.triesOf(sources[0]).at(-1) === entry;
    const more = wantedBy(entry, planning, board).filter((path) => !own.has(path));
    const mayBeAtFault = wasOnlyTested(entry) && suspectsOf(entry).length > 0;
    if (more.length === 0 || tries >= MAX_TRIES || !isLatest || mayBeAtFault) return [];
    const paths = [...own, ...more];
    // What rules have done takes no room in a prompt.
    const fits = ({ sources: planned, shared }: Holding) =>
      planned.length + shared.length - (onlyTests ? sources.length : 0) <= MAX_COUPLED_FILES ||
      !planning.manifest.models;
    return [withAwaited(board, paths), paths].map((some) => board.holdingFor(some)).find(fits) ?? [];
  });
  return joinOverlapping(wanted).map(({ holding }) => holding);
}

/** A unit that is joined before its turn brings those that it waits for, or it would fail for lack of them. */
function withAwaited(board: Board, paths: string[]): string[] {
  const units = new Set(paths.map((path) => board.unitOf(path) ?? []));
  const fresh = new Set(board.fresh);
  for (const unit of units) for (const other of board.awaitedBy(unit)) if (fresh.has(other)) units.add(other);
  return [...paths, ...[...units].flat()];
}

function wantedBy({ task, result }: MigratorEntry, planning: MigrationPlanning, board: Board): string[] {
  const { needs = [], blamed } = result ?? {};
  // A stack trace names much that is innocent, so it counts only for files that are due to change anyway.
  const named = (blamed?.named ?? []).filter((path) => board.unitOf(path));
  if (result?.isDeferred) return board.awaitedBy(board.unitOf(task.sources[0] ?? '') ?? []).length > 0 ? [] : named;
  const evident = [
    ...inScope(planning, [...needs, ...(planning.manifest.models ? (blamed?.faulty ?? []) : [])]),
    ...named,
  ];
  if (!blamed || evident.some((path) => !task.files.includes(path)) || task.onlyTests) return evident;

  // A unit and one that it waits for have both failed their tests: the change reaches from that one to its users.
  const units = [...new Set(task.sources.map((path) => board.unitOf(path) ?? []))];
  const causes = units
    .flatMap((unit) => board.awaitedBy(unit))
    .filter((unit) => !units.includes(unit) && board.lastTry(unit)?.result?.blamed);
  const users =
    causes.length > 0 ? board.units.filter((unit) => board.awaitedBy(unit).some((each) => causes.includes(each))) : [];
  return [...causes, ...users].flat();
}

/** Those that the user's flags and playbook take in, or would if they existed. Only the lead can grant others. */
export function inScope({ manifest, workspace }: MigrationPlanning, paths: string[]): string[] {
  const files = paths.map(
    (path) => workspace.snapshot.file(path) ?? { path, mode: Mode.file, blob: null, bytes: 1, lines: 1 },
  );
  const scope = planScope(files, { ...manifest.request, mends: undefined });
  return [...scope.files, ...scope.excluded.filter(({ reason }) => reason === 'empty')].map(({ path }) => path);
}

/** Whether a unit that rules have done may share a test with others, given how that went before. */
export function mayShareTest(board: Board, unit: string[]): boolean {
  const tries = board.triesOf(unit[0]);
  const last = tries.at(-1);
  const suspects = last ? suspectsOf(last) : [];
  const isCleared = suspects.length > 0 && !suspects.some((path) => board.unitOf(path) === unit);
  return !last || (isCleared && tries.length < MAX_TRIES_TOGETHER);
}

function suspectsOf({ task, result }: MigratorEntry): string[] {
  return (result?.blamed?.named ?? []).filter((path) => task.files.includes(path));
}
