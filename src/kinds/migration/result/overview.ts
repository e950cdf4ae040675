// What an approver is told of the whole result, whichever of its branches they decide on.
import type { Review } from '../../../contracts/actions.ts';
import { someOf } from '../../../contracts/collections.ts';
import type { Action } from '../../../contracts/protocol/actions.ts';
import { short } from '../../../effects/commits.ts';
import { scopeRemarks } from '../../../plan/scope.ts';
import { getJsonArtifact } from '../../../store/artifacts.ts';
import { assessMigration } from '../assess.ts';
import { describeRewrite } from '../learn/describe.ts';
import { describeRevision, revisionNotes, revisionsOf } from '../revisions.ts';
import { type MigrationPlanning, refOf } from '../stack.ts';
import { type Learning, notesOf } from '../types.ts';
import { cautionsOf, describeTests } from './remarks.ts';
import { currentFinalTest } from './tests.ts';

const MAX_FILES_NAMED = 10;
const MAX_REWRITES_NAMED = 30;
const MAX_SET_ASIDE_NAMED = 5;

export async function overviewOf(
  planning: MigrationPlanning,
  branch: string,
): Promise<Pick<Review, 'fixes' | 'warnings' | 'facts'>> {
  const { stack, actions, scope } = planning;
  const { files, gaps, notices, tests, fixes } = assessMigration(planning, stack);
  const cautions = cautionsOf(planning, currentFinalTest(planning, stack));
  const leftOut = scopeRemarks(scope);
  const failed = files.filter(({ status }) => status === 'failed').slice(0, MAX_FILES_NAMED);
  const outcome = tests && [
    tests.knownFailures ? 'fails only as before' : tests.status,
    tests.comparison && describeTests(tests.comparison),
  ];
  const { commit, reopened = [] } = stack.rebase ?? {};
  const anew = reopened.filter((path) => stack.changedPaths.has(path));
  const again = anew.length > 0 ? `; migrated anew: ${someOf(anew)}` : '';
  const strayed = [...stack.takenOut.keys()].filter((path) => stack.untouched[path] === null);
  return {
    fixes,
    warnings: [
      ...revisionWarnings(planning, branch),
      ...(strayed.length > 0 && anew.length > 0
        ? [
            `You took out ${someOf(strayed)}, which your branch no longer has. If that was a rename, it is in the change again.`,
          ]
        : []),
      ...gaps,
      ...leftOut.gaps,
      ...cautions,
      ...failed.map(({ path, reason }) => `${path} is not migrated: ${reason}`),
    ],
    facts: [
      ...labelled('Final test', outcome ? [outcome.filter(Boolean).join('; ')] : []),
      ...labelled('Revises', revisionsOf(actions).map(describeRevision)),
      ...labelled('Rebased', commit ? [`onto ${short(commit)}${again}`] : []),
      ...labelled('Your note', revisionNotes(actions)),
      ...(await learnedFacts(planning)),
      ...labelled(
        'Note',
        [...notices, ...leftOut.notices].filter((notice) => !cautions.includes(notice)),
      ),
    ],
  };
}

function labelled(label: string, values: string[]): Review['facts'] {
  return values.map((value) => [label, value]);
}

/** The rewrites that accepted units started from, and those that were set aside in the end. */
async function learnedFacts({ stack, store }: MigrationPlanning): Promise<Review['facts']> {
  const read = (ref: string) => getJsonArtifact<Learning>(store, ref);
  const used = new Set(stack.result.layers.flatMap(({ task }) => (task.learned && task.learning) || []));
  const rewrites = new Set(
    (await Promise.all([...used].map(read))).flatMap((each) => each.rewrites.map(describeRewrite)),
  );
  const last = stack.entries.findLast(({ task }) => task.learning)?.task.learning;
  const { setAside = [] } = last ? await read(last) : {};
  const more = rewrites.size > MAX_REWRITES_NAMED ? [`and ${rewrites.size - MAX_REWRITES_NAMED} more`] : [];
  const reasons = setAside.map(({ rewrite, reason }) => `${describeRewrite(rewrite)}, since ${reason}`);
  return [
    ...labelled('Learned', [...[...rewrites].slice(0, MAX_REWRITES_NAMED), ...more]),
    ...labelled('Set aside', reasons.slice(0, MAX_SET_ASIDE_NAMED)),
  ];
}

/** A new action must not look as if it had answered the last note, unless it has. */
function revisionWarnings(planning: MigrationPlanning, branch: string): string[] {
  const { actions } = planning;
  const last = revisionsOf(actions).at(-1);
  const isAnswered = actions.some(
    ({ kind, stale, requestedAt }) => kind === 'create_branch' && !stale && requestedAt > (last?.decision?.at ?? ''),
  );
  if (!last || isAnswered) return [];
  const { refused } = notesOf(planning, 'rebase').find(({ action }) => action === last.id) ?? {};
  return [
    ...(refused ? [`Not rebased. ${refused}`] : []),
    ...(last.decision?.note.trim() ? noteWarnings(planning, last, branch) : []),
  ];
}

function noteWarnings({ actions, stack }: MigrationPlanning, last: Action, branch: string): string[] {
  const notes = revisionNotes(actions);
  const tries = [...stack.at('follow-up'), ...stack.at('fix')].filter(({ task }) => task.notes.length === notes.length);
  const failures = tries.flatMap(({ task, result }) => {
    if (result?.status === 'done' && !stack.leftOut.has(task.agent)) return [];
    return `${task.files.join(', ')}: ${result?.stop?.message ?? (result ? 'the final test fails with it' : 'not reached')}`;
  });
  const isSame = last.subject === refOf(stack.result.changes) && last.title.includes(` ${branch},`);
  if (!isSame)
    return failures.length > 0 ? [`Your note "${notes.at(-1)}" was not applied to ${someOf(failures, 3)}`] : [];
  const said = tries.flatMap(({ result }) => result?.summary || []);
  const why = failures.length > 0 ? someOf(failures, 3) : `The migrators changed nothing. ${someOf(said, 3)}`;
  return [`Your note "${notes.at(-1)}" was not applied, so this is the same change as ${last.id}. ${why}`.trim()];
}
