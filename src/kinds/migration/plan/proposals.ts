import { isDeepStrictEqual } from 'node:util';
import type { Proposal } from '../../../contracts/actions.ts';
import { counted, someOf } from '../../../contracts/collections.ts';
import type { BranchArgs } from '../../../effects/create-branch.ts';
import { scopeRemarks } from '../../../plan/scope.ts';
import { leadsOf, resultsOf } from '../../../record/ledger.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { isManifest } from '../../../workspace/editing/risks.ts';
import { assessMigration, describeTests, originsByModel, passedOverNotice } from '../assess.ts';
import { commitsOf } from '../commits.ts';
import type { PilotArgs } from '../effects/continue-after-pilot.ts';
import type { SetupArgs } from '../effects/run-setup.ts';
import { migrationOf } from '../playbook.ts';
import { reviewChanges } from '../review.ts';
import { pathsByModel, refOf } from '../stack.ts';
import { type MigrationPlanning, openUnits, revisionNotes } from './migrators.ts';

const MAX_FILES_NAMED = 10;

export async function proposeBranch(planning: MigrationPlanning): Promise<Proposal<BranchArgs>[]> {
  const { manifest, stack, store } = planning;
  const { changes, layers } = stack.result;
  if (Object.keys(changes).length === 0) return [];
  const { files, gaps, notices, tests } = assessMigration(planning, stack);
  const review = await reviewChanges(planning, changes, originsByModel(layers));
  const failed = files.filter(({ status }) => status === 'failed');
  const passedOver = passedOverNotice(planning);
  const leftOut = scopeRemarks(planning.scope);
  const branch = branchName(planning);
  review.warnings.unshift(
    ...revisionWarnings(planning, branch),
    ...gaps,
    ...leftOut.gaps,
    ...passedOver,
    ...failed.slice(0, MAX_FILES_NAMED).map(({ path, reason }) => `${path} is not migrated: ${reason}`),
  );
  if (tests)
    review.facts.push([
      'Final test',
      [tests.status, ...(tests.comparison ? [describeTests(tests.comparison)] : [])].join('; '),
    ]);
  for (const note of revisionNotes(planning.actions)) review.facts.push(['Your note', note]);
  for (const notice of [...notices, ...leftOut.notices])
    if (!passedOver.includes(notice)) review.facts.push(['Note', notice]);

  const commits: BranchArgs['commits'] = [];
  for (const commit of commitsOf(stack.result, migrationOf(manifest))) {
    commits.push({ message: commit.message, changes: await putJsonArtifact(store, commit.changes) });
  }
  return [{ kind: 'create_branch', args: { branch, commits, review }, subject: refOf(changes) }];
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
function revisionWarnings({ actions, stack }: MigrationPlanning, branch: string): string[] {
  const last = actions.findLast(({ kind, stale }) => kind === 'create_branch' && !stale);
  if (last?.status !== 'revised') return [];
  const notes = revisionNotes(actions);
  const tries = stack.at('follow-up').filter(({ task }) => task.notes.length === notes.length);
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
  const { manifest, stack, store } = planning;
  const { setup: command } = migrationOf(manifest);
  const { changes, layers } = stack.result;
  const last = layers.findLast((layer) => pathsByModel(layer).some(isManifest));
  if (!command || !last) return [];
  const manifests = Object.fromEntries(Object.entries(changes).filter(([path]) => isManifest(path)));
  const review = await reviewChanges(planning, manifests, originsByModel(layers));
  const args = { command, manifests: await putJsonArtifact(store, manifests), review };
  return [{ kind: 'run_setup', args, subject: last.task.agent }];
}

export async function proposeContinuing(planning: MigrationPlanning): Promise<Proposal<PilotArgs>[]> {
  const { manifest, stack } = planning;
  const pilot = stack.at('unit').at(-1);
  const unitsLeft = openUnits(planning).length;
  if (!manifest.request.reviewPilot || pilot?.batch.phase !== 'pilot' || !pilot.result || unitsLeft === 0) return [];
  const { result, task } = pilot;
  const byModel = new Set([...pathsByModel({ result }), ...originsByModel(stack.prepared.layers)]);
  const review = await reviewChanges(planning, applyDelta(stack.prepared.changes, result.edits), byModel);
  if (result.stop) review.warnings.unshift(`The pilot failed, and this is its best try: ${result.stop.message}`);
  const [note] = task.notes.slice(-1);
  if (note && isDeepStrictEqual(stack.at('unit').at(-2)?.result?.edits, result.edits))
    review.warnings.unshift(`Your note "${note}" was not applied: the pilot's edits are the same as before.`);
  review.facts.push(['Pilot', `${counted(task.files.length, 'file')}: ${task.files.join(', ')}`]);
  return [{ kind: 'continue_after_pilot', args: { unitsLeft, review }, subject: task.agent }];
}
