import type { ActionView, PendingAction, Preview, ReviewedFile } from '../../contracts/actions.ts';
import type { Changes } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import type { Action } from '../../contracts/protocol/actions.ts';
import type { RunState } from '../../contracts/protocol/run-state.ts';
import { movedSince } from '../../effects/create-branch.ts';
import { signaturesOf } from '../../record/actions.ts';
import { describeTimedWait } from '../../record/waits.ts';
import { getArtifact, getJsonArtifact } from '../../store/artifacts.ts';
import { membersOf, resolveId, rootOf } from '../../store/members.ts';
import { findManifest, listManifests, readState } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import { gitPatch } from '../../workspace/editing/patch.ts';
import { withSource } from '../../workspace/snapshot/bundled.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Session } from '../session.ts';

/** What waits for a decision, in one run or in all. */
export async function pendingActions(session: Session, only?: Manifest): Promise<PendingAction[]> {
  return (await waitingActions(session, only)).map(([manifest, action]) => pendingOf(manifest, action));
}

/** Each with the run that asks for it. */
export async function waitingActions(session: Session, only?: Manifest): Promise<[Manifest, Action][]> {
  const manifests = only ? [only, ...(await membersOf(session.store, only))] : await listManifests(session.store);
  const pending: [Manifest, Action][] = [];
  for (const manifest of manifests) {
    const damage: string[] = [];
    const reading = readState(session.store, manifest);
    const { actions = [] } = (await (only ? reading : unlessDamaged(reading, damage))) ?? {};
    if (damage[0]) session.notify(damage[0]);
    for (const action of actions) if (action.status === 'requested') pending.push([manifest, action]);
  }
  return pending;
}

/** All that a person needs in order to decide an action. It is read by its digest, so it is what the digest stands for. */
export async function viewAction(session: Session, given: Manifest, name: string): Promise<ActionView> {
  const { store } = session;
  const [manifest, id] = await resolveId(store, given, name);
  const action = findAction(await readState(store, manifest), id);
  const preview = await getJsonArtifact<Preview>(store, action.digest);
  const { kind, title, fixes, facts, text, diff } = preview;
  const isOpenBranch = action.kind === 'create_branch' && action.status === 'requested';
  const warnings = [...(isOpenBranch ? await newsOfBase(session, manifest, preview) : []), ...preview.warnings];
  const files = diff ? await getJsonArtifact<ReviewedFile[]>(store, diff) : [];
  const { decision, outcome } = action;
  return {
    ...pendingOf(manifest, { ...action, kind, title }),
    decision,
    outcome,
    ...(fixes && { fixes }),
    warnings,
    facts,
    text,
    files,
  };
}

/** Where the repository cannot be read, as on another machine, there is none. The approval checks again. */
function newsOfBase(session: Session, manifest: Manifest, preview: Preview): Promise<string[]> {
  return withSource(session, manifest, (snapshot) =>
    movedSince(preview, { manifest, store: session.store, workspace: new Workspace(session, manifest, snapshot) }),
  ).catch(() => []);
}

export function pendingOf(manifest: Manifest, action: Action): PendingAction {
  const { run, nonce, approvers } = manifest;
  const { id, digest, kind, status, title, requestedAt } = action;
  return {
    run,
    id,
    digest,
    kind,
    status,
    title,
    requestedAt,
    ...(approvers && { nonce }),
    ...signaturesOf(manifest, action),
  };
}

/** The exact bytes, secrets included, for `git apply` at the repository's root. */
export async function patchOf(session: Session, given: Manifest, name: string): Promise<Buffer> {
  const { store } = session;
  const [manifest, id] = await resolveId(store, given, name);
  const action = findAction(await readState(store, manifest), id);
  const { changes, base } = await getJsonArtifact<Preview>(store, action.digest);
  if (!changes) throw new UsageError(`${id} changes no files, so it has no patch. Leave --patch out.`);
  const changed = await getJsonArtifact<Changes>(store, changes);
  const before = base === undefined ? {} : await getJsonArtifact<Changes>(store, base);
  return withSource(session, manifest, (source) =>
    gitPatch(store, source, changed, manifest.snapshot.origin.prefix, before),
  );
}

/** The playbook that a run has written for its goal. */
export async function savedPlan({ store }: Session, manifest: Manifest): Promise<string> {
  const { notes } = await readState(store, manifest);
  const refs = [manifest.plan, ...notes].flatMap((ref) => ref ?? []);
  const stored = await Promise.all(refs.map((ref) => getJsonArtifact<{ saved?: string }>(store, ref)));
  const saved = stored.findLast((note) => note.saved)?.saved;
  if (saved) return (await getArtifact(store, saved)).toString();
  throw new UsageError(
    `Run ${manifest.run} has no plan to save. Only a migration that was launched from --goal has one.`,
  );
}

export function findAction({ run, actions }: RunState, id: string): Action {
  const action = actions.find((known) => known.id === id);
  if (action) return action;
  const known =
    actions.length > 0 ? `It has ${actions.map((other) => other.id).join(', ')}.` : 'It has asked for none.';
  throw new UsageError(`Run ${run} has no action "${id}". ${known}`);
}

/** A sentence for each of these runs, or their campaigns, that now waits on a timer, and so needs a worker. */
export async function timedWaitsOf({ store }: Session, runs: Iterable<string>): Promise<string[]> {
  const lines = new Set<string>();
  for (const run of runs) {
    const manifest = await unlessDamaged(findManifest(store, run));
    const state = manifest && (await unlessDamaged(rootOf(store, manifest).then((root) => readState(store, root))));
    const wait = state && describeTimedWait(state);
    if (wait) lines.add(`Run ${state.run} ${wait}.`);
  }
  return [...lines];
}
