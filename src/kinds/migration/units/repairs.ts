import { playbookOf } from '../plan/plan.ts';
import { finalTestOf } from '../playbook.ts';
import { currentFinalTest } from '../result/tests.ts';
import { revisionNotes } from '../revisions.ts';
import type { Layer, MigrationPlanning } from '../stack.ts';
import type { MigratorTask } from '../types.ts';
import { hasPassed } from '../verdict.ts';
import { Board } from './board.ts';
import { inScope } from './joins.ts';
import { taskOn } from './tasks.ts';

const MAX_REPAIRS = 8;
const MAX_REPAIR_FILES = 40;

/** One try at each piece that makes the final test fail, on a tree that holds no other such piece. */
export async function planRepairs(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const { manifest, stack, epoch, actions, workspace } = planning;
  const final = currentFinalTest(planning, stack);
  const wasTried = stack.sinceRebase.some(
    ({ task, batch }) =>
      task.stage === 'repair' && batch.epoch === epoch && task.notes.length === revisionNotes(actions).length,
  );
  if (!manifest.models || !final || hasPassed(final) || wasTried) return [];

  const { culprits, blamed = { named: [], faulty: [] }, trial } = final;
  const draft = await workspace.draft(stack.result.changes);
  const board = new Board(planning);
  const changed = new Set(stack.pieces().flat().flatMap(pathsOf));
  // A caller that the plan missed is no one's, so it goes with a repair that is the only one.
  const missed = inScope(planning, blamed.faulty).filter((path) => !changed.has(path) && !board.unitOf(path));
  // Where halving cannot tell, because the test needs every unit, the failure's own words may. But while units are
  // missing they are the likely cause, and the lead's to follow up.
  const named = board.units.length === 0 ? [...blamed.named.filter((path) => changed.has(path)), ...missed] : [];
  const repairs = culprits.slice(0, MAX_REPAIRS).map((agents) => {
    const files = stack.combined.layers.filter(({ task }) => agents.includes(task.agent)).flatMap(pathsOf);
    const others = culprits.flat().filter((agent) => !agents.includes(agent));
    return { files: culprits.length === 1 ? [...files, ...missed] : files, others };
  });
  if (repairs.length === 0 && named.length > 0 && named.length <= MAX_REPAIR_FILES)
    repairs.push({ files: named, others: [] });

  return Promise.all(
    repairs.map(async ({ files, others }) => ({
      ...(await taskOn(planning, 'repair', stack.finishedWithout(others))),
      sources: [...new Set(files.map((path) => draft.originOf(path)))].filter((path) => stack.settled.has(path)),
      files: [...new Set(files)],
      test: finalTestOf(playbookOf(planning)) ?? null,
      instruction: 'These files passed their own test, but with them the test of the whole fails. Mend them.',
      failure: trial.digest,
    })),
  );
}

export function leaveOutCulprits(planning: MigrationPlanning) {
  const agents = currentFinalTest(planning, planning.stack)?.culprits.flat() ?? [];
  return agents.length > 0 ? ({ type: 'left out', agents } as const) : undefined;
}

function pathsOf({ edits }: Layer): string[] {
  return Object.keys(edits).filter((path) => edits[path]?.is !== null);
}
