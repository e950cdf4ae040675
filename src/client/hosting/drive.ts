import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, ServiceError } from '@temporalio/client';
import { type Manifest, staysOnHost, teamWorkflowOf, workflowTypeOf } from '../../contracts/manifest.ts';
import { type Progress, signals } from '../../contracts/protocol/messages.ts';
import { hasEnded, type RunState } from '../../contracts/protocol/run-state.ts';
import { progressOf } from '../../record/progress.ts';
import { RecordReader } from '../../record/record.ts';
import type { RunningWorker } from '../../runtime/worker.ts';
import { rootOf } from '../../store/members.ts';
import { RetryingStore } from '../../store/retrying.ts';
import { readManifest, readState } from '../../store/runs.ts';
import type { Store } from '../../store/store.ts';
import { latestExecution, type PendingCommand, recordSilentEnd, signalOrStart } from '../control/execution.ts';
import type { Session } from '../session.ts';
import { keepArchived } from './archive.ts';
import { FallbackWorker } from './fallback-worker.ts';
import { needsHost, tryHosting } from './host.ts';
import { refuseIfStuck } from './stuck.ts';
import { noteWake } from './wakes.ts';

export interface Watching {
  onProgress?: (progress: Progress) => void;
  /** Stops following, and with it the spending. */
  signal?: AbortSignal;
}

/** A cluster's store charges for every request. */
const TICK_MS = { embedded: 50, cluster: 400 };
const LOOK_AT_SERVER_MS = 3000;
const CLOSING_MS = 5000;

/** Waits for a command's outcome: until the run has ended, or can do no more by itself. Hosts it if no one else does. */
export async function driveRun(
  session: Session,
  given: Manifest,
  pending: PendingCommand,
  watching: Watching,
  spends = true,
): Promise<void> {
  // Of a campaign's run, only an undo is a workflow that stands alone.
  const manifest = pending.isUndo ? given : await rootOf(session.store, given);
  await driveOnce(session, manifest, pending, watching, spends);
  if (!spends || watching.signal?.aborted || !(await hasLostAgents(session, manifest))) return;
  const again = { name: signals.resume, restartAs: workflowTypeOf(manifest) };
  await driveOnce(session, manifest, await signalOrStart(session, manifest, again), watching, spends);
}

/** Whether a run ended short because a journal was damaged after its phase. Another epoch does that agent again. */
async function hasLostAgents({ store }: Session, manifest: Manifest): Promise<boolean> {
  const state = await readState(store, manifest);
  if (state.status !== 'incomplete') return false;
  const { ledger } = await new RecordReader(store, manifest).readWhatIsSound(state);
  return ledger.some(({ result, bill }) => !result && bill?.damage);
}

async function driveOnce(
  caller: Session,
  manifest: Manifest,
  pending: PendingCommand,
  watching: Watching,
  spends: boolean,
): Promise<void> {
  const store = new RetryingStore(caller.store, caller.notify, watching.signal);
  const session = caller.over(store);
  let host: RunningWorker | undefined;
  const isFleets = !staysOnHost(manifest) && !teamWorkflowOf(manifest);
  const fallback = isFleets ? new FallbackWorker(session, spends) : undefined;
  const since = Date.now();
  let isTakeover = false;
  async function checkExecution(): Promise<void> {
    const latest = await latestExecution(session, manifest);
    await recordSilentEnd(session, manifest, pending, latest);
    await refuseIfStuck(session, manifest, latest, since);
    await fallback?.startIfNeeded(latest);
  }
  let lookAt = Date.now() + LOOK_AT_SERVER_MS;
  try {
    while (!watching.signal?.aborted) {
      const state = await readState(store, manifest);
      if (isAnswered(state, pending, spends)) return await finish(session, manifest, state);
      if (needsHost(session, manifest))
        host ??= await tryHosting(session, manifest, { spends, isTakeover }).catch(unlessUnavailable);
      isTakeover = true;
      if (!host && (await isAnsweredByMembers(store, pending))) return;

      const progress = watching.onProgress && (await progressOf(store, manifest));
      if (progress) watching.onProgress?.(progress);
      if (Date.now() > lookAt) {
        await checkExecution().catch(unlessUnavailable);
        lookAt = Date.now() + LOOK_AT_SERVER_MS;
      }
      if (host?.hasFailed()) await host.stopped;
      await sleep(TICK_MS[manifest.server]);
    }
    // Someone else's worker would go on spending.
    const hasOtherWorkers = !host || !staysOnHost(manifest);
    if (hasOtherWorkers && spends && !pending.isUnattended)
      await signalOrStart(session, manifest, { name: signals.pause });
  } finally {
    await Promise.all([host?.stop(), fallback?.stop()]);
  }
}

function isAnswered(state: RunState, { epoch, ticket }: PendingCommand, spends: boolean): boolean {
  if (state.epoch < epoch) return false;
  if (hasEnded(state.status)) return true;
  if (ticket === undefined || !state.tickets.includes(ticket)) return false;
  // A pause can be overtaken by someone's resume, and then is never reached.
  return state.status !== 'running' || (!spends && !state.pause);
}

/** A campaign that another command hosts may be at work for hours, on other repositories. */
async function isAnsweredByMembers(store: Store, { members }: PendingCommand): Promise<boolean> {
  for (const [run, ticket] of Object.entries(members ?? {})) {
    const { tickets, status, actions } = await readState(store, await readManifest(store, run));
    const isAtRest = status !== 'running' && !actions.some((action) => action.status === 'approved');
    if (!isAtRest || !(tickets.includes(ticket) || hasEnded(status))) return false;
  }
  return members !== undefined;
}

async function finish(session: Session, manifest: Manifest, state: RunState): Promise<void> {
  const { client } = await session.temporal();
  if (hasEnded(state.status)) {
    const closed = client.withDeadline(Date.now() + CLOSING_MS, () => client.workflow.result(manifest.run));
    await closed.catch(() => {}); // How it closed is in the state.
  }
  if (state.wakeAtMs) await noteWake(session, manifest.run);
  await keepArchived(session, manifest);
}

/** A server that is restarting is no reason to stop: the worker waits for it too. */
function unlessUnavailable(error: unknown): undefined {
  if (!(error instanceof ServiceError || isGrpcServiceError(error))) throw error;
}
