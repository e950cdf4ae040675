// Fetches a pull request, and works out what its update starts from. It runs on the host.
import type { Changes } from '../../../contracts/changes.ts';
import { someOf } from '../../../contracts/collections.ts';
import { UsageError } from '../../../contracts/errors.ts';
import type { Action } from '../../../contracts/protocol/actions.ts';
import type { PullState } from '../../../effects/forges/forge.ts';
import type { PullPlan } from '../../../effects/open-pull-request.ts';
import { baseRemote, Remote } from '../../../effects/remote.ts';
import { putJsonArtifact } from '../../../store/artifacts.ts';
import { applyDelta } from '../../../workspace/editing/delta.ts';
import { renamedPath } from '../../../workspace/editing/rename.ts';
import { Repository } from '../../../workspace/git/repository.ts';
import { changesUpTo } from '../../../workspace/git/upstream.ts';
import { playbookOf } from '../plan/plan.ts';
import type { MigrationPlanning } from '../stack.ts';
import { notesOf } from '../types.ts';
import { readCauses, type UnreadCause } from './causes.ts';
import { bothChangeAPath, type Commits, changedByOthers, changesOutside } from './commits.ts';
import { mergeInBase } from './merge.ts';
import { progressOf, sourcesOf } from './progress.ts';
import { commitsPushed, type Opened } from './record.ts';
import type { Update, UpdateStart } from './types.ts';

/** An open pull request, as the forge has just shown it. */
export interface Followed extends Opened {
  plan: PullPlan;
  pull: PullState;
  env: NodeJS.ProcessEnv;
}

/** For one conflict, or for checks and reviews. Undefined if git does not bear out what the forge has said. */
export async function beginUpdate(
  planning: MigrationPlanning,
  followed: Followed,
  causes: UnreadCause[],
): Promise<Update | undefined> {
  const commits = await fetchCommits(planning, followed);
  if (!commits) return undefined;
  const isConflict = causes.some(({ kind }) => kind === 'conflict');
  const outcome = await (isConflict ? startMerge : startEdit)(planning, followed, commits).then(
    (start) => start && { start },
    (error) => {
      if (!(error instanceof UsageError)) throw error;
      return { needs: error.message };
    },
  );
  if (!outcome) return undefined;
  const read = await readCauses(planning, causes, { project: followed.plan, env: followed.env });
  return { ...nextUpdate(planning, followed), causes: read, notes: [], ...outcome };
}

/** Goes on from an update that was sent back, withdrawn or not pushed. Only a note takes a model. */
export async function repeatUpdate(
  planning: MigrationPlanning,
  followed: Followed,
  { update, start, action }: { update: Update; start: UpdateStart; action: Action },
): Promise<Update | undefined> {
  if (!(await fetchCommits(planning, followed))) return undefined;
  const { changes, byModel } = await progressOf(planning, update, start);
  const note = action.status === 'revised' ? action.decision?.note : undefined;
  return {
    ...nextUpdate(planning, followed),
    causes: update.causes,
    notes: [...update.notes, ...(note ? [note] : [])],
    ...(note && { isRevision: true }),
    start: {
      ...start,
      changes: await putJsonArtifact(planning.store, changes),
      asksModel: Boolean(note),
      open: [],
      example: undefined,
      byModel,
    },
  };
}

function nextUpdate(planning: MigrationPlanning, { url, pull }: Followed) {
  const id = notesOf(planning, 'update').length + 1;
  const time = Math.floor(Date.now() / 1000);
  return { type: 'update', id, url, epoch: planning.epoch, time, head: pull.head } as const;
}

/** Undefined while the forge has not caught up with a push. */
export async function fetchCommits(
  planning: MigrationPlanning,
  { branch, plan, pull, env }: Followed,
): Promise<Commits | undefined> {
  const repository = repositoryOf(planning);
  const remote = await Remote.of(repository.path, { env, signal: planning.signal });
  const { head, base } = pull;
  const own = await remote.tipOf(branch);
  if (!own) throw new UsageError(`The remote has no branch ${branch}.`);
  if (own !== head) return undefined;
  const upstream = baseRemote(remote, plan);
  await repository.checkBranchName(base);
  const tip = await upstream.tipOf(base);
  await remote.fetch(branch, head);
  await upstream.fetch(base, tip);
  const common = await repository.ask(['merge-base', head, tip]);
  if (!common) throw new UsageError(`${branch} and ${base} have no commit in common.`);
  return { head, tip, common };
}

async function startEdit(
  planning: MigrationPlanning,
  { url }: Followed,
  { head, common }: Commits,
): Promise<UpdateStart> {
  const { store, manifest } = planning;
  const held = await putJsonArtifact(store, await heldAt(planning, url, head));
  const untouched = await putJsonArtifact(store, await changesUpTo(store, manifest.snapshot.origin, common));
  return { held, untouched, changes: held, asksModel: true, open: [], added: [], byModel: [], warnings: [] };
}

async function startMerge(
  planning: MigrationPlanning,
  { url, pushed, pull }: Followed,
  commits: Commits,
): Promise<UpdateStart | undefined> {
  const { store, manifest, workspace } = planning;
  const { origin } = manifest.snapshot;
  const repository = repositoryOf(planning);
  if (!(await bothChangeAPath(repository, commits))) return undefined;
  const kept = await changesOutside(repository, commits, origin.prefix);
  const sides = {
    common: await workspace.draft(await changesUpTo(store, origin, commits.common)),
    ours: await workspace.draft(await heldAt(planning, url, commits.head)),
    theirs: await workspace.draft(await changesUpTo(store, origin, commits.tip)),
  };
  const others = await changedByOthers(
    repository,
    commits,
    { pushed, updates: commitsPushed(planning, url) },
    origin.prefix,
  );
  const merged = await mergeInBase(planning, sides, sourcesOf(planning, url), others);
  if (!merged) return undefined;
  const shared = merged.open.filter((path) => others.has(path));
  return {
    ...merged,
    held: await putJsonArtifact(store, sides.ours.changes),
    untouched: await putJsonArtifact(store, sides.theirs.changes),
    changes: await putJsonArtifact(store, merged.changes),
    merge: { branch: pull.base, commit: commits.tip, kept },
    asksModel: merged.open.length > 0,
    byModel: [],
    warnings: [
      ...merged.warnings,
      ...(shared.length > 0 ? [`A person has also changed ${someOf(shared)} in the pull request.`] : []),
    ],
  };
}

/** A commit does not say which files were moved, but the migration knows. */
async function heldAt(planning: MigrationPlanning, url: string, head: string): Promise<Changes> {
  const { store, manifest, stack } = planning;
  const held = await changesUpTo(store, manifest.snapshot.origin, head);
  const { rename } = playbookOf(planning);
  const origins = new Map([
    ...[...sourcesOf(planning, url)].map((path) => [renamedPath(path, rename), path] as const),
    ...Object.entries(stack.result.changes).flatMap(([path, content]) =>
      content?.from ? [[path, content.from] as const] : [],
    ),
  ]);
  const entries = Object.entries(held).map(([path, content]) => {
    const from = origins.get(path);
    return [path, content && from && held[from] === null ? { ...content, from } : content];
  });
  return applyDelta(Object.fromEntries(entries));
}

function repositoryOf({ manifest }: MigrationPlanning): Repository {
  return new Repository(manifest.snapshot.origin.repository ?? '');
}
