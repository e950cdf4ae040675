import { wantedFollowUps } from '../../../agents/planning/lead.ts';
import type { FollowUp } from '../../../contracts/agent.ts';
import { lastDecision } from '../../../record/ledger.ts';
import { playbookOf, unitsByPath, unitsOf } from '../plan/plan.ts';
import { lastRevisionTakesNoModel, revisionNotes, revisionsOf } from '../revisions.ts';
import type { MigrationPlanning } from '../stack.ts';
import type { MigratorTask } from '../types.ts';
import { Board, joinOverlapping } from './board.ts';
import { startsOf } from './starts.ts';
import { taskOn } from './tasks.ts';

/** What the lead has granted: a migrator that may change exactly these paths, on top of the combined result. */
export async function planMigrationFollowUps(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const { manifest, stack, epoch, workspace } = planning;
  if (!manifest.models) return [];
  const base = stack.combined.changes;
  const common = { ...(await taskOn(planning, 'follow-up', base)), test: playbookOf(planning).test };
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
  const wanted = granted.length === 0 && tried.length === 0 ? forTheLastNote(planning) : granted;

  const board = new Board(planning);
  const draft = await workspace.draft(base);
  const unitAt = unitsByPath(unitsOf(planning));
  const settledUnitOf = (path: string) => unitAt.get(draft.originOf(path));
  const joined = joinOverlapping(
    wanted.map((followUp) => {
      const { sources, shared } = board.holdingFor(followUp.paths);
      return {
        ...followUp,
        sources: [...new Set([...sources, ...shared.flatMap((path) => settledUnitOf(path) ?? [])])],
        shared: shared.filter((path) => !settledUnitOf(path)),
      };
    }),
  );
  const starts = await startsOf(
    planning,
    base,
    joined.map(({ holding }) => holding),
  );
  return starts.map(({ isReady: _, rulesMaySuffice: __, earlierStop, failure, ...start }, index) => {
    const parts = joined[index]?.parts ?? [];
    const stop = earlierStop ?? board.lastTry(start.sources)?.result?.stop?.message;
    const isOpen = start.sources.some((path) => !stack.settled.has(path));
    return {
      ...common,
      ...start,
      instruction: [...new Set(parts.map(({ question }) => question))].join('\n'),
      focus: isOpen ? undefined : parts.flatMap(({ paths }) => paths),
      settles: parts.flatMap(({ settles }) => settles),
      failure:
        [stop && (isOpen || earlierStop) && `An earlier try ended: ${stop}`, failure].filter(Boolean).join('\n') ||
        undefined,
    };
  });
}

/** A person's note is never left unanswered because the lead made nothing of it. */
function forTheLastNote(planning: MigrationPlanning): FollowUp[] {
  const { actions, ledger } = planning;
  const last = revisionsOf(actions).at(-1);
  const wasAboutTheName = lastDecision(ledger)?.requests.some(
    ({ kind, args }) => kind === 'create_branch' && !last?.title.includes(` ${Object(args).branch},`),
  );
  const isAnswered = actions.some(
    ({ kind, requestedAt }) => kind === 'create_branch' && requestedAt > (last?.decision?.at ?? ''),
  );
  if (!last || isAnswered || lastRevisionTakesNoModel(actions) || wasAboutTheName) return [];
  const note = revisionNotes(actions).at(-1) ?? '';
  const units = unitsOf(planning);
  const named = units.filter((unit) => unit.some((path) => note.includes(path.slice(path.lastIndexOf('/') + 1))));
  const question = "Apply the reviewer's last note to your files, where it concerns them.";
  return (named.length > 0 ? named : units).map((paths) => ({ question, paths, settles: [] }));
}
