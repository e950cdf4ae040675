import { allowedActions, type Manifest, staysOnHost, teamWorkflowOf } from '../../contracts/manifest.ts';
import { hasEnded, hostQueue } from '../../contracts/protocol/run-state.ts';
import { kindOf } from '../../kinds/kind.ts';
import type { RunningWorker } from '../../runtime/worker.ts';
import { lockForHosting } from '../../store/host-lock.ts';
import { leaseToWrite } from '../../store/leases.ts';
import { membersOf } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { unlessDamaged } from '../../store/store.ts';
import type { Session } from '../session.ts';
import { logToHome } from './host-log.ts';
import { forgetLastHost, reclaim } from './reclaim.ts';
import { ownCodeOf, requireReplayable } from './upgrade.ts';

export function needsHost(session: Session, manifest: Manifest): boolean {
  const mayAct = kindOf(session, manifest).effects !== undefined || allowedActions(manifest).length > 0;
  return !teamWorkflowOf(manifest) && (staysOnHost(manifest) || mayAct);
}

/** Serves a run from this process, unless another already does. A takeover is from a host that this one has waited for. */
export async function tryHosting(
  session: Session,
  manifest: Manifest,
  { spends, isTakeover }: { spends: boolean; isTakeover: boolean },
): Promise<RunningWorker | undefined> {
  const lock = await lockForHosting(session, manifest);
  if (!lock) return undefined;
  const endLease = await leaseToWrite(session.store);
  const release = () => endLease().finally(() => lock.release());
  try {
    const { config, store, env } = session;
    const [temporal, { startWorker }] = await Promise.all([session.temporal(), import('../../runtime/worker.ts')]);
    await logToHome(session);
    if (staysOnHost(manifest)) {
      await requireReplayable(session, manifest);
      await reclaimAll(session, manifest, isTakeover);
    }
    const code = await ownCodeOf(session, manifest);
    const worker = await startWorker({ config, env, store, temporal, taskQueue: hostQueue(manifest), spends, code });
    return { ...worker, stop: () => worker.stop().finally(release) };
  } catch (error) {
    await release();
    throw error;
  }
}

/** Frees the work that the last host had begun, for the run and for a campaign's runs. */
async function reclaimAll(session: Session, manifest: Manifest, isTakeover: boolean): Promise<void> {
  const { store } = session;
  const temporal = await session.temporal();
  // Otherwise the signal that has just been sent has done so.
  if (isTakeover) await forgetLastHost(temporal, manifest.run);
  await reclaim(temporal, manifest.run);
  for (const member of await membersOf(store, manifest)) {
    const state = await unlessDamaged(readState(store, member));
    if (state && hasEnded(state.status)) continue;
    await forgetLastHost(temporal, member.run);
    await reclaim(temporal, member.run).catch(() => {}); // It may not have been started yet.
  }
}
