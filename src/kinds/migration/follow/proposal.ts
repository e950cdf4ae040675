import type { Proposal, Review } from '../../../contracts/actions.ts';
import { counted } from '../../../contracts/collections.ts';
import { short } from '../../../effects/commits.ts';
import type { UpdateArgs } from '../../../effects/push-update.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { changesBetween } from '../../../workspace/editing/merge.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { migrationOf } from '../playbook.ts';
import { commitMessage } from '../result/commits.ts';
import { describeTests, testGaps } from '../result/remarks.ts';
import { reviewChanges } from '../result/review.ts';
import type { MigrationPlanning } from '../stack.ts';
import { describeCause, summarize } from './causes.ts';
import { currentProgress, type Progress, whyNotReady } from './progress.ts';
import { openedBy, subjectOf } from './record.ts';

/** One commit on top of the pull request, or none if it needs a person. */
export async function proposeUpdate(planning: MigrationPlanning): Promise<Proposal<UpdateArgs>[]> {
  const { manifest, store, workspace } = planning;
  const progress = await currentProgress(planning);
  const opened = openedBy(planning).find(({ url }) => url === progress?.update.url);
  if (!progress || !opened || whyNotReady(progress)) return [];
  const { update, start, held, untouched, changes, byModel } = progress;
  const { merge } = start;
  const cause = summarize(update.causes);
  const subject = `${migrationOf(manifest).name}: ${merge ? `Merge ${merge.branch}` : `Answer ${cause}`}`;
  const parent = await workspace.draft(merge ? untouched : held);
  const args: UpdateArgs = {
    opening: opened.action.id,
    branch: opened.branch,
    cause,
    base: update.head,
    time: update.time,
    merge,
    commit: {
      // Not the model's words, since a forge acts on such as "Closes #1", and a review may have dictated them.
      message: commitMessage(subject, byModel.length > 0 ? 'Edited by a model.' : 'Made without a model.'),
      changes: await putJsonArtifact(store, await changesBetween(store, parent, await workspace.draft(changes))),
    },
    review: await reviewOf(planning, progress),
  };
  return [{ kind: 'push_update', args, subject: subjectOf(update) }];
}

/** The diff is against what the pull request holds. The files that a merge only takes from the base are counted. */
async function reviewOf(planning: MigrationPlanning, progress: Progress): Promise<Review> {
  const { update, start, last, test, held, untouched, changes, byModel } = progress;
  const { merge } = start;
  const delta = deltaOf(held, changes);
  const own = deltaOf(untouched, changes);
  const isOwn = (path: string) =>
    Object.hasOwn(own, path) || planning.stack.changedPaths.has(path) || byModel.includes(path);
  const shown = filterDelta(delta, (path) => !merge || isOwn(path));
  const review = await reviewChanges(planning, held, applyDelta(held, shown), new Set(byModel));
  const taken = Object.keys(delta).length - Object.keys(shown).length;
  const isUnrevised = update.isRevision && Object.keys(last?.result?.edits ?? {}).length === 0;
  const outcome = [
    test?.knownFailures ? 'fails only as the base does' : 'passed',
    test?.comparison && describeTests(test.comparison),
  ];
  const facts: [string, string | false | undefined][] = [
    ...update.causes.map((cause): [string, string] => ['Cause', describeCause(cause)]),
    ...update.notes.map((note): [string, string] => ['Your note', note]),
    [
      'Merges',
      merge &&
        `${merge.branch} at ${short(merge.commit)}${taken > 0 ? `, with ${counted(taken, 'other file')} of its own, not shown` : ''}`,
    ],
    ['The model says', last?.result?.summary],
    ['Final test', outcome.filter(Boolean).join('; ')],
  ];
  return {
    ...review,
    changes: await putJsonArtifact(planning.store, changes),
    warnings: [
      ...(isUnrevised
        ? [`Your note was not applied, so this is the same change as before. ${last?.result?.summary}`]
        : []),
      // A warning also keeps it out of an approval of many at once.
      ...(merge ? [] : ['A model made this from what a check or a reviewer wrote, which may have misled it.']),
      ...testGaps(test, undefined),
      ...start.warnings,
      ...(migrationOf(planning.manifest).setup && byModel.some(isManifest)
        ? ['A model has changed a manifest, and the test ran with the dependencies from before that.']
        : []),
      ...review.warnings,
    ],
    facts: [...facts.flatMap(([label, value]): Review['facts'] => (value ? [[label, value]] : [])), ...review.facts],
  };
}
