// Which units start next. Few are at work until some have passed, so that a wrong playbook costs little.
import { counted } from '../../../contracts/collections.ts';
import { isDone } from '../../../record/ledger.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { learn } from '../learn/learn.ts';
import { playbookOf, unitsOf } from '../plan/plan.ts';
import { testsWholeProject } from '../playbook.ts';
import { type MigrationPlanning, refOf } from '../stack.ts';
import { type MigratorTask, wasOnlyTested } from '../types.ts';
import { Board } from './board.ts';
import { exampleOf } from './example.ts';
import { joinsOf, mayShareTest } from './joins.ts';
import { type Holding, startsOf, type UnitStart } from './starts.ts';
import { taskOn } from './tasks.ts';

const FIRST_WAVE = 4;
/** How many may be at work for each that has passed. Those that take a model go slower, so that more is learned first. */
const GROWTH = { all: 4, byModel: 2 };
const MAX_WAVE = 1024;
const MAX_JUDGED = 32;

/** How many more units may start, and how many of those may take a model. */
type Room = typeof GROWTH;

const CONFLICT =
  'The branch has moved. The example is the change that was made to your file before, which no longer applies. Make it again.';

/** The first unit alone, with any that it turns out to need; and again after each note on it. */
export async function planPilot(planning: MigrationPlanning, board: Board, isRefill: boolean): Promise<MigratorTask[]> {
  const { stack, actions } = planning;
  const last = stack.at('unit').at(-1);
  if (!last) return (await freshTasks(planning, board, [], { all: 1, byModel: 1 })).slice(0, 1);
  if (last.batch.phase !== 'pilot') return [];
  if (isRefill) return unitTasks(planning, await startsOn(planning, joinsOf(planning, board)));
  if (!last.result) return [last.task];
  if (actions.findLast(({ kind }) => kind === 'continue_after_pilot')?.status !== 'revised') return [];
  const { sources, files } = last.task;
  const shared = files.filter((path) => !sources.includes(path) && !last.task.ruled[path]);
  const base = stack.prepared.changes;
  return unitTasks(planning, await startsOf(planning, base, [{ sources, shared }]), base);
}

export async function planWave(planning: MigrationPlanning, board: Board, isRefill: boolean): Promise<MigratorTask[]> {
  const { manifest, stack, epoch } = planning;
  // An agent that an earlier epoch left in the middle goes on with its journal.
  const unfinished = stack.sinceRebase.filter(
    ({ task, batch, result, bill }) =>
      task.stage === 'unit' &&
      batch.epoch < epoch &&
      bill &&
      !result &&
      task.sources.every((path) => board.unitOf(path) && board.triesOf(path).length === 0),
  );
  if (unfinished.length > 0) return unfinished.map(({ task }) => task);
  // Its outcome says which of its units need a model.
  if (board.running.some(({ task }) => task.onlyTests === 'together')) return [];

  const joins = joinsOf(planning, board);
  const busy = new Set(board.running.flatMap(({ task }) => [...task.sources, ...task.files]));
  const due = joins.filter(({ sources, shared }) => ![...sources, ...shared].some((path) => busy.has(path)));
  const { size, failed } = isRefill ? outcomeOf(planning, board, joins) : { size: 0, failed: 0 };
  const isHalted = manifest.models && size >= FIRST_WAVE && failed * 2 > size;
  const tasks = [
    ...(await unitTasks(planning, await startsOn(planning, due))),
    ...(isHalted ? [] : await freshTasks(planning, board, joins, roomOf(planning, board, failed))),
  ];
  const isOver = tasks.length + board.running.length + board.fresh.length === 0;
  return isOver ? testsAgain(planning, board) : tasks;
}

function roomOf(planning: MigrationPlanning, board: Board, failed: number): Room {
  if (!planning.manifest.models) return { all: MAX_WAVE, byModel: MAX_WAVE };
  const within = (earned: number) => Math.min(MAX_WAVE, Math.max(FIRST_WAVE, earned)) - failed - board.running.length;
  return {
    all: within(GROWTH.all * (unitsOf(planning).length - board.units.length)),
    byModel: within(GROWTH.byModel * planning.stack.unitsByModel.length),
  };
}

/** Why the run should not simply go on after a wave, if it should not. */
export function judgeWave(planning: MigrationPlanning): string | null {
  const board = new Board(planning);
  const { size, failed } = outcomeOf(planning, board, []);
  const { models, run } = planning.manifest;
  const left = board.fresh.length;
  if (!models || left === 0 || failed * 2 <= size) return null;
  return (
    `${failed} of the last ${counted(size, 'unit')} failed, so the other ${left} have not been started. ` +
    `See why with \`muster report ${run}\`. Then go on with \`muster resume ${run}\`, or cancel it and fix the playbook.`
  );
}

/** Of the wave's latest migrators. One whose unit has been tried again, or is about to be, does not count. */
function outcomeOf({ stack }: MigrationPlanning, board: Board, joins: Holding[]): { size: number; failed: number } {
  const joining = new Set(joins.flatMap(({ sources }) => sources));
  const ended = board.wave
    .filter((entry) => {
      const { sources } = entry.task;
      const isLast = wasOnlyTested(entry) ? isDone(entry) : board.lastTry(sources) === entry;
      return isLast && !board.running.includes(entry) && !joining.has(sources[0] ?? '');
    })
    .slice(-MAX_JUDGED);
  const failed = ended.filter(({ task }) => !task.sources.every((path) => stack.settled.has(path)));
  return { size: ended.length, failed: failed.length };
}

/** The units that wait for no other. Where the test is of the whole project, those that rules have done share one. */
async function freshTasks(planning: MigrationPlanning, board: Board, joins: Holding[], room: Room) {
  if (room.all <= 0) return [];
  const held = new Set([...joins, ...board.running.map(({ task }) => task)].flatMap(({ sources }) => sources));
  const fresh = board.fresh.filter(([path = '']) => !held.has(path));
  const isToCome = new Set([...fresh, ...board.units.filter(([path = '']) => held.has(path))]);
  const awaited = (unit: string[]) => board.awaitedBy(unit).filter((other) => isToCome.has(other));
  const isPilot = planning.stack.at('unit').length === 0;
  const isReviewed = isPilot && planning.manifest.request.reviewPilot;
  const sharesTest = testsWholeProject(playbookOf(planning)) && !isReviewed;
  const units = sharesTest
    ? fresh.slice(0, MAX_WAVE)
    : fresh.filter((unit) => awaited(unit).length === 0).slice(0, room.all);
  const starts = await startsOn(
    planning,
    units.map((sources) => ({ sources, shared: [] })),
  );

  const together = new Set<string[]>();
  for (const { sources, isReady } of sharesTest ? starts : []) {
    if (isReady && mayShareTest(board, sources) && awaited(sources).every((other) => together.has(other)))
      together.add(sources);
  }
  if (together.size > 1) {
    const [task] = await unitTasks(planning, await startsOn(planning, [{ sources: [...together].flat(), shared: [] }]));
    return task ? [{ ...task, onlyTests: 'together' as const }] : [];
  }
  const free = starts.filter(({ sources }) => awaited(sources).length === 0);
  const unready = oneForEachObstacle(
    planning,
    board,
    free.filter(({ isReady }) => !isReady),
  );
  const byModel = new Set(unready.slice(0, Math.max(0, room.byModel)));
  const chosen = free.filter((start) => start.isReady || byModel.has(start)).slice(0, room.all);
  const mayDefer = ({ isReady, sources: [path] }: UnitStart) =>
    isReady && !isPilot && board.units.length > 1 && !board.triesOf(path).some(({ task }) => task.mayDefer);
  return unitTasks(
    planning,
    chosen.map((start) => (mayDefer(start) ? { ...start, mayDefer: true } : start)),
  );
}

/** Of the units with an obstacle that no migrator has met, one goes ahead, and the rest wait for what it teaches. */
function oneForEachObstacle({ stack, manifest }: MigrationPlanning, board: Board, starts: UnitStart[]): UnitStart[] {
  if (!manifest.models || manifest.request.mends) return starts;
  const met = new Set(stack.entries.flatMap(({ task, result }) => (result && task.obstacle) || []));
  const taken = new Set(board.running.map(({ task }) => task.obstacle));
  return starts.filter(({ obstacle }) => {
    const waits = obstacle !== undefined && !met.has(obstacle) && taken.has(obstacle);
    taken.add(obstacle);
    return !waits;
  });
}

/** A failed unit's edits may pass on top of what has been accepted since, or apart from those that they were joined to. */
async function testsAgain(planning: MigrationPlanning, board: Board): Promise<MigratorTask[]> {
  const base = refOf(planning.stack.combined.changes);
  const units = board.units.filter((unit) => {
    const last = board.triesOf(unit[0]).at(-1);
    const hasNews = last?.task.base !== base || last.task.sources.length > unit.length;
    return last?.result?.blamed && !last.task.onlyTests && hasNews;
  });
  const starts = await startsOn(
    planning,
    units.map((sources) => ({ sources, shared: [] })),
  );
  const promising = starts.filter(
    ({ rulesMaySuffice, ruled, kept = ruled }) => rulesMaySuffice && Object.keys(kept).length > 0,
  );
  return (await unitTasks(planning, promising)).map((task) => ({ ...task, onlyTests: 'again' }));
}

async function startsOn(planning: MigrationPlanning, holdings: Holding[]): Promise<UnitStart[]> {
  return holdings.length === 0
    ? []
    : startsOf(planning, planning.stack.combined.changes, holdings, await learn(planning));
}

/** A unit is tested on top of all that has been accepted, since the index cannot see every dependency. */
async function unitTasks(
  planning: MigrationPlanning,
  starts: UnitStart[],
  base = planning.stack.combined.changes,
): Promise<MigratorTask[]> {
  if (starts.length === 0) return [];
  const { stack, store } = planning;
  const learning = await learn(planning);
  const isOnTop = base === stack.combined.changes;
  const common = {
    ...(await taskOn(planning, 'unit', base)),
    test: playbookOf(planning).test,
    example: isOnTop ? await exampleOf(planning) : undefined,
    learning:
      learning.rewrites.length + learning.setAside.length > 0 ? await putJsonArtifact(store, learning) : undefined,
  };
  const conflicts = new Map(Object.entries(stack.rebase?.conflicts ?? {}));
  return starts.map(({ isReady: _, earlierStop, ...start }) => {
    const [example] = start.sources.flatMap((path) => conflicts.get(path) ?? []);
    const instruction = earlierStop && `Migrate your files. An earlier try ended: ${earlierStop}`;
    return {
      ...common,
      ...start,
      instruction,
      ...(example && { example, instruction: CONFLICT, rulesMaySuffice: false }),
    };
  });
}
