import type { ActionView, PendingAction, Preview, ReviewedFile } from '../../contracts/actions.ts';
import type { Changes } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Action, RunState } from '../../contracts/protocol.ts';
import { getJsonArtifact } from '../../store/artifacts.ts';
import { listManifests, readState } from '../../store/runs.ts';
import { gitPatch } from '../../workspace/editing/patch.ts';
import { openSnapshot } from '../../workspace/snapshot/open.ts';
import type { Session } from '../session.ts';

/** What waits for a decision, in one run or in all. */
export async function pendingActions(session: Session, only?: Manifest): Promise<PendingAction[]> {
  const pending: PendingAction[] = [];
  for (const manifest of only ? [only] : await listManifests(session.store)) {
    const { actions } = await readState(session.store, manifest);
    for (const { id, digest, kind, status, title, requestedAt } of actions) {
      if (status === 'requested') pending.push({ run: manifest.run, id, digest, kind, status, title, requestedAt });
    }
  }
  return pending;
}

/** An action with all that a person needs in order to decide it. It is read by its digest, so it is what the digest stands for. */
export async function viewAction({ store }: Session, manifest: Manifest, id: string): Promise<ActionView> {
  const { digest, kind, status, title, requestedAt, decision, outcome } = findAction(
    await readState(store, manifest),
    id,
  );
  const { warnings, facts, text, diff } = await getJsonArtifact<Preview>(store, digest);
  const files = diff ? await getJsonArtifact<ReviewedFile[]>(store, diff) : [];
  return {
    run: manifest.run,
    id,
    digest,
    kind,
    status,
    title,
    requestedAt,
    decision,
    outcome,
    warnings,
    facts,
    text,
    files,
  };
}

/** The exact bytes, secrets included, for `git apply` at the repository's root. */
export async function patchOf(session: Session, manifest: Manifest, id: string): Promise<Buffer> {
  const { store } = session;
  const action = findAction(await readState(store, manifest), id);
  const { changes } = await getJsonArtifact<Preview>(store, action.digest);
  if (!changes) throw new UsageError(`${id} changes no files, so it has no patch. Leave --patch out.`);
  const snapshot = await openSnapshot(session, manifest.snapshot);
  const patch = gitPatch(
    store,
    snapshot,
    await getJsonArtifact<Changes>(store, changes),
    manifest.snapshot.origin.prefix,
  );
  return patch.finally(() => snapshot.close());
}

export function findAction({ run, actions }: RunState, id: string): Action {
  const action = actions.find((known) => known.id === id);
  if (action) return action;
  const known =
    actions.length > 0 ? `It has ${actions.map((other) => other.id).join(', ')}.` : 'It has asked for none.';
  throw new UsageError(`Run ${run} has no action "${id}". ${known}`);
}
