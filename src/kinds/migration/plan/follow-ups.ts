import { wantedFollowUps } from '../../../agents/planning/lead.ts';
import type { FollowUp } from '../../../contracts/agent.ts';
import { lastDecision } from '../../../record/ledger.ts';
import { filterDelta } from '../../../workspace/editing/delta.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { currentFinalTest, settledPaths, unitsOf } from '../assess.ts';
import { finalTestOf, migrationOf } from '../playbook.ts';
import type { Layer } from '../stack.ts';
import type { MigratorTask } from '../types.ts';
import { applyRules, describeRefusals, type MigrationPlanning, revisionNotes, taskOn } from './migrators.ts';

const MAX_REPAIRS = 8;
const MAX_REPAIR_FILES = 20;

/** What the lead has granted: a migrator that may change exactly these paths, on top of the combined result. */
export async function planMigrationFollowUps(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const { manifest, stack, epoch } = planning;
  if (!manifest.models) return [];
  const { test, rename } = migrationOf(manifest);
  const common = await taskOn(planning, 'follow-up', stack.combined.changes);
  const tried = stack
    .at('follow-up')
    .filter(({ task, batch }) => task.notes.length === common.notes.length && batch.epoch === epoch);
  const wasTried = ({ question, paths }: FollowUp) =>
    tried.some(
      ({ task }) =>
        task.instruction?.includes(question) &&
        paths.some((path) => task.files.includes(path) || task.sources.includes(path)),
    );
  const granted = wantedFollowUps(planning).filter((followUp) => followUp.paths.length > 0 && !wasTried(followUp));
  const wanted = granted.length === 0 && tried.length === 0 ? revisionsOf(planning) : granted;

  const settled = settledPaths(stack);
  const draft = await planning.workspace.draft(stack.combined.changes);
  const names = (path: string) => [path, renamedPath(path, rename)];
  const unitAt = new Map(unitsOf(planning).flatMap((unit) => unit.flatMap(names).map((path) => [path, unit] as const)));
  const currentName = new Map(
    Object.entries(stack.combined.changes).map(([path, content]) => [content?.from ?? path, path]),
  );
  const unitOf = (path: string) => unitAt.get(draft.originOf(path));
  const tasks: MigratorTask[] = [];
  for (const { question, paths, settles } of joinOverlapping(wanted, (path) => unitOf(path)?.[0] ?? path)) {
    const sources = [...new Set(paths.flatMap((path) => unitOf(path) ?? []))];
    // A unit that failed has nothing in the combination, so it begins again with the rules.
    const { delta, refused, nameOf } = await applyRules(
      planning,
      stack.combined.changes,
      sources.filter((path) => !settled.has(path)),
    );
    const own = sources.map((path) =>
      !settled.has(path) ? nameOf(path) : draft.file(path) ? path : (currentName.get(path) ?? path),
    );
    const files = [...new Set([...own, ...paths.filter((path) => !unitOf(path))])];
    const failure = stack.entries.findLast(({ task }) => task.sources.some((path) => sources.includes(path)))?.result
      ?.stop?.message;
    tasks.push({
      ...common,
      sources,
      files,
      ruled: delta,
      test,
      instruction: question,
      settles,
      failure: failure ? `An earlier try ended: ${failure}` : describeRefusals(files, refused),
    });
  }
  return tasks;
}

/** A person's note is never left unanswered because the lead made nothing of it. */
function revisionsOf(planning: MigrationPlanning): FollowUp[] {
  const last = planning.actions.findLast(({ kind }) => kind === 'create_branch');
  const wasAboutTheName = lastDecision(planning.ledger)?.requests.some(
    ({ kind, args }) => kind === 'create_branch' && !last?.title.includes(` ${Object(args).branch},`),
  );
  if (last?.status !== 'revised' || wasAboutTheName) return [];
  const note = revisionNotes(planning.actions).at(-1) ?? '';
  const units = unitsOf(planning);
  const named = units.filter((unit) => unit.some((path) => note.includes(path.slice(path.lastIndexOf('/') + 1))));
  const question = "Apply the reviewer's last note to your files, where it concerns them.";
  return (named.length > 0 ? named : units).map((paths) => ({ question, paths, settles: [] }));
}

/** Two agents must never hold one file. */
function joinOverlapping(followUps: FollowUp[], keyOf: (path: string) => string): FollowUp[] {
  const holderOf = new Map<string, FollowUp>();
  for (const followUp of followUps) {
    const all = [...new Set(followUp.paths.flatMap((path) => holderOf.get(keyOf(path)) ?? [])), followUp];
    const joined = {
      question: [...new Set(all.map(({ question }) => question))].join('\n'),
      paths: all.flatMap(({ paths }) => paths),
      settles: all.flatMap(({ settles }) => settles),
    };
    for (const path of joined.paths) holderOf.set(keyOf(path), joined);
  }
  return [...new Set(holderOf.values())];
}

/** One try at each piece that makes the final test fail, on a tree that holds no other such piece. */
export async function planRepairs(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const { manifest, stack, epoch, actions } = planning;
  const final = currentFinalTest(planning, stack);
  const wasTried = stack
    .at('repair')
    .some(({ task, batch }) => batch.epoch === epoch && task.notes.length === revisionNotes(actions).length);
  if (!manifest.models || !final || final.trial.status === 'passed' || wasTried) return [];

  const layersOf = (agents: string[]) => stack.combined.layers.filter(({ task }) => agents.includes(task.agent));
  const groups =
    final.culprits.length > 0
      ? final.culprits.slice(0, MAX_REPAIRS).map(layersOf)
      : namedIn(final.trial.digest, planning);
  const tasks: MigratorTask[] = [];
  for (const layers of groups) {
    const others = final.culprits.flat().filter((agent) => !layers.some(({ task }) => task.agent === agent));
    tasks.push({
      ...(await taskOn(planning, 'repair', stack.finishedWithout(others))),
      sources: [...new Set(layers.flatMap(({ task }) => task.sources))],
      files: [
        ...new Set(layers.flatMap(({ edits }) => Object.keys(filterDelta(edits, (path) => edits[path]?.is !== null)))),
      ],
      test: finalTestOf(migrationOf(manifest)) ?? null,
      instruction: 'These files passed their own test, but with them the test of the whole fails. Mend them.',
      failure: final.trial.digest,
    });
  }
  return tasks;
}

/** Where halving cannot tell, because the test needs every unit, the failure's own words may. */
function namedIn(digest: string, planning: MigrationPlanning): Layer[][] {
  const { stack } = planning;
  const settled = settledPaths(stack);
  // While units are missing, they are the likely cause, and the lead's to follow up.
  if (
    !unitsOf(planning)
      .flat()
      .every((path) => settled.has(path))
  )
    return [];
  const named = stack
    .pieces()
    .filter((piece) => piece.some(({ edits }) => Object.keys(edits).some((path) => digest.includes(path))));
  return named.length > 0 && named.length <= MAX_REPAIR_FILES ? [named.flat()] : [];
}
