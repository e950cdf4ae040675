import type { Changes } from '../../../contracts/changes.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { planOf, playbookOf } from '../plan/plan.ts';
import { finalTestOf, testsWholeProject } from '../playbook.ts';
import { baselineOf } from '../result/tests.ts';
import { revisionNotes } from '../revisions.ts';
import type { MigrationPlanning } from '../stack.ts';
import { type MigratorTask, notesOf } from '../types.ts';

/** What all of a batch's tasks have in common. */
export async function taskOn(
  planning: MigrationPlanning,
  stage: MigratorTask['stage'],
  base: Changes,
): Promise<MigratorTask> {
  const { store, stack, actions } = planning;
  const { done, guidance } = planOf(planning).fields ?? {};
  const baseline = baselineOf(planning, stack);
  const playbook = playbookOf(planning);
  const isTestTheBaseline =
    !playbook.inventory &&
    testsWholeProject(playbook) &&
    (playbook.baseline ?? finalTestOf(playbook)) === playbook.test;
  const common = { sources: [], files: [], globs: [], ruled: {}, test: null, notes: revisionNotes(actions) };
  return {
    role: 'migrator',
    stage,
    ...common,
    base: await putJsonArtifact(store, base),
    setUpWith: stack.setUpWith,
    upstream: stack.rebase?.upstream,
    baseline: baseline?.status === 'failed' ? { log: baseline.log, tests: baseline.tests } : undefined,
    inventory: isTestTheBaseline ? baseline?.tests : undefined,
    failedBefore: notesOf(planning, 'failed before').length > 0 || undefined,
    done,
    guidance,
  };
}
