import { isDeepStrictEqual } from 'node:util';
import type { Proposal, Review } from '../../../contracts/actions.ts';
import { counted, someOf } from '../../../contracts/collections.ts';
import type { Action } from '../../../contracts/protocol/actions.ts';
import { short } from '../../../effects/commits.ts';
import type { BranchArgs } from '../../../effects/create-branch.ts';
import { scopeRemarks } from '../../../plan/scope.ts';
import { leadsOf, resultsOf } from '../../../record/ledger.ts';
import { getJsonArtifact, putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta, deltaOf, filterDelta } from '../../../workspace/editing/delta.ts';
import { changesBetween } from '../../../workspace/editing/merge.ts';
import { installsTheSame } from '../../../workspace/editing/package-json.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { assessMigration } from '../assess.ts';
import type { PilotArgs } from '../effects/continue-after-pilot.ts';
import type { SetupArgs } from '../effects/run-setup.ts';
import { fixCommits } from '../fixes/commits.ts';
import { fixesOf } from '../fixes/outcomes.ts';
import { provesFixes } from '../fixes/tries.ts';
import { fixersOf } from '../fixes/types.ts';
import { describeRewrite } from '../learn/describe.ts';
import { migrationOf, slugOf } from '../playbook.ts';
import { describeRevision, revisionNotes, revisionsOf } from '../revisions.ts';
import { originsOf, pathsByLearning, pathsByModel, refOf } from '../stack.ts';
import { type Learning, notesOf, type Part } from '../types.ts';
import { Board } from '../units/board.ts';
import type { MigrationPlanning } from '../units/tasks.ts';
import { commitsOf } from './commits.ts';
import { cautionsOf, describeTests } from './remarks.ts';
import { reviewChanges } from './review.ts';
import { treeOfPart } from './split.ts';
import { currentFinalTest } from './tests.ts';

const MAX_FILES_NAMED = 10;
const MAX_REWRITES_NAMED = 30;

/** One branch, or one for each part of a split. */
export async function proposeBranch(planning: MigrationPlanning): Promise<Proposal<BranchArgs>[]> {
  const { manifest, stack, store, workspace } = planning;
  if (stack.changedPaths.size === 0) return [];
  const { layers } = stack.result;
  const name = branchName(planning);
  const whole = await aboutTheWhole(planning, name);
  const split = notesOf(planning, 'split').findLast((note) => note.changes === refOf(stack.result.changes));
  const parts: Part[] = split?.parts ?? [{ names: [], paths: [...stack.changedPaths] }];
  const proposals: Proposal<BranchArgs>[] = [];
  for (const [index, { names, paths, remark }] of parts.entries()) {
    const changes = parts.length > 1 ? treeOfPart(stack, paths) : stack.result.changes;
    const review = await reviewChanges(
      planning,
      stack.untouched,
      changes,
      originsOf(layers, pathsByModel),
      originsOf(layers, pathsByLearning),
    );
    review.warnings.unshift(...whole.warnings, ...(remark ? [remark] : []));
    if (parts.length > 1)
      review.facts.push(['Part', `${index + 1} of ${parts.length}, for ${someOf(names)}; tested alone`]);
    review.facts.push(...whole.facts);
    if (whole.fixes) review.fixes = whole.fixes;

    const own = await changesBetween(store, await workspace.draft(stack.untouched), await workspace.draft(changes));
    const commits: BranchArgs['commits'] = [];
    const planned = provesFixes(manifest)
      ? await fixCommits(planning, fixesOf(planning, stack) ?? [], new Set(Object.keys(own)))
      : commitsOf({ changes: own, layers }, migrationOf(manifest));
    for (const commit of planned) {
      commits.push({ message: commit.message, changes: await putJsonArtifact(store, commit.changes) });
    }
    const slug = slugOf(names.slice(0, 3).join(' '));
    const isTaken = proposals.some(({ args }) => args.branch === `${name}-${slug}`);
    const branch = parts.length > 1 ? `${name}-${slug}${isTaken ? `-${index + 1}` : ''}` : name;
    if (parts.length > 1 && isMade(planning, branch)) continue;
    const base = stack.rebase?.commit;
    proposals.push({ kind: 'create_branch', args: { branch, commits, review, base }, subject: refOf(changes) });
  }
  return proposals;
}

/** Whether a part of a split has its branch already, and no note since could have changed it. */
function isMade({ actions, epoch }: MigrationPlanning, branch: string): boolean {
  const at = actions.findIndex(
    (action) => action.status === 'done' && action.epoch === epoch && action.receipt?.data.branch === branch,
  );
  const since = actions.filter(({ decision }) => (decision?.at ?? '') >= (actions[at]?.requestedAt ?? ''));
  return at >= 0 && revisionNotes(since).length === 0;
}

async function aboutTheWhole(
  planning: MigrationPlanning,
  branch: string,
): Promise<Pick<Review, 'fixes' | 'warnings' | 'facts'>> {
  const { stack, actions, scope } = planning;
  const { files, gaps, notices, tests, fixes } = assessMigration(planning, stack);
  const cautions = cautionsOf(planning, currentFinalTest(planning, stack));
  const leftOut = scopeRemarks(scope);
  const failed = files.filter(({ status }) => status === 'failed').slice(0, MAX_FILES_NAMED);
  const labelled = (label: string, values: string[]) => values.map((value): [string, string] => [label, value]);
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
  return [
    ...[...[...rewrites].slice(0, MAX_REWRITES_NAMED), ...more].map((line): [string, string] => ['Learned', line]),
    ...setAside
      .slice(0, 5)
      .map(({ rewrite, reason }): [string, string] => ['Set aside', `${describeRewrite(rewrite)}, since ${reason}`]),
  ];
}

function branchName({ manifest, ledger, actions }: MigrationPlanning): string {
  const renaming = resultsOf(leadsOf(ledger))
    .flatMap(({ requests }) => requests)
    .findLast(({ kind }) => kind === 'create_branch');
  // A name that the user gave stands, until they ask for another.
  const mayRename = manifest.request.branch === undefined || actions.some(({ status }) => status === 'revised');
  return String((mayRename && renaming?.args.branch) || manifest.checkout?.newBranch);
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

/** After a model has changed a manifest. Only the manifests go with it: no other code of a model's runs with a network. */
export async function proposeSetup(planning: MigrationPlanning): Promise<Proposal<SetupArgs>[]> {
  const { manifest, stack, store, workspace } = planning;
  const { setup: command } = migrationOf(manifest);
  const { changes, layers } = stack.result;
  const last = layers.findLast((layer) => pathsByModel(layer).some(isManifest));
  if (!command || !last) return [];
  const manifests = applyDelta(stack.untouched, filterDelta(deltaOf(stack.untouched, changes), isManifest));
  const [before, after] = [await workspace.draft(stack.untouched), await workspace.draft(manifests)];
  if (await installsTheSame(before, after)) return [];
  const review = await reviewChanges(planning, stack.untouched, manifests, originsOf(layers, pathsByModel));
  const args = { command, manifests: await putJsonArtifact(store, manifests), review };
  // A `finish` that is done again may make the same manifests. What setup wrote for them would have to be written again.
  if (args.manifests === stack.setUpWith && !stack.hasSetUpWritten) return [];
  return [{ kind: 'run_setup', args, subject: last.task.agent }];
}

export async function proposeContinuing(planning: MigrationPlanning): Promise<Proposal<PilotArgs>[]> {
  const { manifest, stack } = planning;
  const isFixing = provesFixes(manifest);
  const tries = stack.at(isFixing ? 'fix' : 'unit');
  const pilot = tries.at(-1);
  const untried = manifest.request.mends?.findings.filter((finding) => stack.tries.of(finding).length === 0) ?? [];
  const unitsLeft = (isFixing ? untried : new Board(planning).fresh).length;
  const isPast = isFixing
    ? new Set(fixersOf(planning.ledger).map(({ task }) => task.finding.id)).size > 1
    : pilot?.batch.phase !== 'pilot';
  if (!manifest.request.reviewPilot || !pilot || isPast || !pilot.result || unitsLeft === 0) return [];
  const { result, task } = pilot;
  const byModel = new Set([...pathsByModel({ result }), ...originsOf(stack.prepared.layers, pathsByModel)]);
  const review = await reviewChanges(planning, {}, applyDelta(stack.prepared.changes, result.edits), byModel);
  if (result.stop) review.warnings.unshift(`The pilot failed, and this is its best try: ${result.stop.message}`);
  const [note] = task.notes.slice(-1);
  if (note && isDeepStrictEqual(tries.at(-2)?.result?.edits, result.edits))
    review.warnings.unshift(`Your note "${note}" was not applied: the pilot's edits are the same as before.`);
  review.facts.push(['Pilot', `${counted(task.files.length, 'file')}: ${task.files.join(', ')}`]);
  return [{ kind: 'continue_after_pilot', args: { unitsLeft, review }, subject: task.agent }];
}
