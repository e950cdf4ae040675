// An update is tested as a result is, against the base that the pull request will then have.
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { baselineOn } from '../baseline.ts';
import { playbookOf } from '../plan/plan.ts';
import { finalTestOf } from '../playbook.ts';
import { baselineOf, compareWithBaseline, type TestBasis, testTwice } from '../result/tests.ts';
import { type MigrationPlanning, refOf } from '../stack.ts';
import { hasDone } from '../types.ts';
import { currentProgress, sourcesOf } from './progress.ts';
import type { FollowNote } from './types.ts';

/** `setup` runs on the base, and on manifests that a person has approved it for. Never on what others have pushed. */
export async function runUpdateBaseline(planning: MigrationPlanning): Promise<FollowNote | undefined> {
  const { stack, store, workspace, signal } = planning;
  const progress = await currentProgress(planning);
  if (!progress) return undefined;
  const { start, untouched, changes } = progress;
  const head = { type: 'update baseline', update: progress.update.id } as const;
  if (start.untouched === refOf(stack.untouched))
    return { ...head, setUpWith: stack.setUpWith, baseline: baselineOf(planning, stack) };

  const wasSetUp = hasDone(planning, 'run_setup');
  const isApproved = (path: string) => isManifest(path) && changes[path]?.blob === stack.result.changes[path]?.blob;
  const manifests = filterDelta(deltaOf(untouched, changes), (path) => wasSetUp && isApproved(path));
  const setUpWith = await putJsonArtifact(store, applyDelta(untouched, manifests));
  const { status, digest } = await workspace.setUp(setUpWith, signal);
  if (status !== 'passed') return { ...head, failure: `Setup fails on the base as it is now:\n${digest}` };
  return { ...head, setUpWith, baseline: await baselineOn(planning, untouched, start.untouched) };
}

/** Where the playbook has no final test, the units' own runs on all of the pull request's files. */
export async function testUpdate(planning: MigrationPlanning): Promise<FollowNote | undefined> {
  const { store, workspace, manifest } = planning;
  const progress = await currentProgress(planning);
  if (!progress?.isEdited || !progress.hasNews || progress.test || progress.basis?.failure) return undefined;
  const { update, untouched, changes } = progress;
  const playbook = playbookOf(planning);
  const basis: TestBasis = { untouched, setUpWith: progress.basis?.setUpWith, baseline: progress.basis?.baseline };
  const draft = await workspace.draft(changes);
  const sources = sourcesOf(planning, update.url);
  const planned = draft.files.map(({ path }) => path).filter((path) => sources.has(draft.originOf(path)));
  const own = deltaOf(untouched, changes);
  const changed = planned.filter((path) => Object.hasOwn(own, path));
  const isWhole = changed.length === 0 || (finalTestOf(playbook) !== undefined && !manifest.request.split);
  const command = finalTestOf(playbook) ?? playbook.test;
  const verdict = await testTwice(planning, command, changes, isWhole ? planned : changed, basis);
  const isSameTests = isWhole || !command.includes('{files}');
  return {
    type: 'update test',
    update: update.id,
    changes: await putJsonArtifact(store, changes),
    ...verdict,
    comparison: isSameTests ? await compareWithBaseline(planning, verdict.trial, changes, basis) : undefined,
  };
}
