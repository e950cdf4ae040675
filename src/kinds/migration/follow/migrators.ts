// The migrators of an update. Each goes on from the edits of the one before.

import { pathsNamedIn } from '../../../workspace/commands/output/named-paths.ts';
import { deltaOf } from '../../../workspace/editing/delta.ts';
import type { Draft } from '../../../workspace/editing/draft.ts';
import { unfinishedAmong } from '../conditions.ts';
import { playbookOf } from '../plan/plan.ts';
import { finalTestOf } from '../playbook.ts';
import type { MigrationPlanning } from '../stack.ts';
import { isText } from '../trees.ts';
import type { MigratorTask } from '../types.ts';
import { taskOn } from '../units/tasks.ts';
import { hasPassed } from '../verdict.ts';
import { fenced } from './causes.ts';
import { currentProgress, type Progress, sourcesOf } from './progress.ts';

const MAX_MIGRATORS = 3;
const MAX_FILES_NAMED = 40;

const INSTRUCTIONS = {
  conflict:
    'The base of the pull request has moved, and your files are as it has them now. Migrate them, and keep what the base has changed. If there is an example, it is the change that was made to them before, which no longer applies: make all of it again.',
  feedback:
    'The migration is in a pull request, and checks or reviewers object to it. Make the smallest change to your files that answers them. If no change to the code would, as for a flaky check, change nothing and say why.',
  repair: 'The pull request has been brought up to date, but the test of the whole now fails. Mend your files.',
  note: "Apply the reviewer's last note to your files, where it concerns them.",
};

/** The first; then another for the files that it needs, or for a final test that fails. */
export async function planUpdaters(planning: MigrationPlanning): Promise<MigratorTask[]> {
  const { manifest, workspace } = planning;
  const progress = await currentProgress(planning);
  if (!manifest.models || !progress || progress.basis?.failure || progress.tries.length >= MAX_MIGRATORS) return [];
  const { update, start, last, test, basis, changes } = progress;
  const failed = test && !hasPassed(test) ? test : undefined;
  if (!failed && !(last ? last.result?.needs : start.asksModel)) return [];

  const playbook = playbookOf(planning);
  const draft = await workspace.draft(changes);
  const { focus, files } = filesFor(progress, draft, manifest.snapshot.origin.prefix);
  const sources = sourcesOf(planning, update.url);
  const planned = files.filter((path) => draft.file(path) && sources.has(draft.originOf(path)));
  // What a person has put back, or was never migrated, is not this migrator's fault.
  const unmet = await unfinishedAmong(draft, planned, playbook);
  const common = await taskOn(planning, 'update', {});
  const feedback = update.causes.filter(({ kind }) => kind !== 'conflict');
  const purpose = failed ? 'repair' : update.isRevision ? 'note' : start.merge ? 'conflict' : 'feedback';
  const baseline = basis?.baseline?.status === 'failed' ? basis.baseline : undefined;
  return [
    {
      ...common,
      update: update.id,
      base: start.changes,
      upstream: start.untouched,
      setUpWith: basis?.setUpWith,
      baseline: baseline && { log: baseline.log, tests: baseline.tests },
      inventory: undefined,
      files,
      focus: focus.length > 0 ? focus : undefined,
      sources: planned
        .filter((path) => !unmet.has(path) || start.open.includes(path))
        .map((path) => draft.originOf(path)),
      test: (failed && finalTestOf(playbook)) || playbook.test,
      instruction: INSTRUCTIONS[purpose],
      feedback: feedback.map(fenced),
      ...((update.isRevision || feedback.some(({ kind }) => kind === 'review')) && { mayRevert: true }),
      notes: [...common.notes, ...update.notes],
      example: start.example,
      kept: last?.result?.edits,
      keptSummary: last?.result?.summary,
      failure: failed?.trial.digest,
    },
  ];
}

/** It is shown the files that its causes name. Unless it only has a conflict to settle, it may change all of the pull request's. */
function filesFor({ update, start, last, test, untouched, changes }: Progress, draft: Draft, prefix: string) {
  const remarks = update.causes.flatMap((cause) => cause.remarks);
  const said = [...remarks.map(({ text }) => text), ...update.notes].join('\n');
  const paths = draft.files.map(({ path }) => path);
  const isEditable = (path: string) => isText(draft, path);
  const named = new Set([
    ...remarks.flatMap(({ path }) => (path?.startsWith(prefix) ? path.slice(prefix.length) : [])),
    ...pathsNamedIn(said, paths),
    ...(test?.blamed?.named ?? []),
  ]);
  const shown = [...named].filter(isEditable).slice(0, MAX_FILES_NAMED);
  const focus = [...new Set([...start.open, ...(last?.result?.needs ?? []), ...shown])];
  const own = start.open.length > 0 && !test ? [] : Object.keys(deltaOf(untouched, changes)).filter(isEditable);
  return { focus, files: [...new Set([...focus, ...(last?.task.files ?? []), ...own])] };
}
