import { UsageError } from '../../contracts/errors.ts';
import { type Manifest, workflowTypeOf } from '../../contracts/manifest.ts';
import { type ResumeSignal, signals } from '../../contracts/protocol/messages.ts';
import { hasEnded } from '../../contracts/protocol/run-state.ts';
import type { Launch } from '../../launch/launch.ts';
import { checkPrices } from '../../launch/models.ts';
import type { LaunchOptions, limitOptions } from '../../launch/options.ts';
import { markStarting } from '../../store/host-lock.ts';
import { rootOf } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { driveRun, type Watching } from '../hosting/drive.ts';
import type { Session } from '../session.ts';
import { openExecution, type PendingCommand, requireFreeId, type Signal, signalOrStart } from './execution.ts';
import { restoreState } from './restore.ts';

/** The server comes first, so that one which cannot be had, or has the id in use, leaves no run behind. */
export async function recordLaunch(session: Session, launch: Launch): Promise<Manifest> {
  if (!launch.isNew) return launch.record();
  await requireFreeId(session, launch.manifest);
  if (session.server === 'embedded') await markStarting(session, launch.manifest);
  return launch.record();
}

/** Starts a run that has been recorded, or joins it. Undefined if it has ended. */
export async function start(session: Session, manifest: Manifest): Promise<PendingCommand | undefined> {
  if (hasEnded((await readState(session.store, manifest)).status)) return undefined;
  return goOn(session, manifest, { name: signals.look });
}

/** Lifts a pause, or starts a run that ended short again, to do what it left. Undefined if it is complete. */
export async function resume(
  session: Session,
  given: Manifest,
  { budgetTokens: tokens, budgetUsd: usd, concurrency }: Pick<LaunchOptions, keyof typeof limitOptions>,
): Promise<PendingCommand | undefined> {
  const manifest = await rootOf(session.store, given);
  if (given.parent) session.notify(`Run ${given.run} is part of the campaign ${manifest.run}, so that is resumed.`);
  const fields: ResumeSignal = { budget: { tokens, usd }, concurrency };
  checkPrices(manifest, { tokens, usd });
  await restoreState(session, manifest);
  if ((await readState(session.store, manifest)).status === 'complete') return undefined;
  return goOn(session, manifest, { name: signals.resume, fields, restartAs: workflowTypeOf(manifest) });
}

async function goOn(session: Session, manifest: Manifest, signal: Signal): Promise<PendingCommand> {
  return { ...(await signalOrStart(session, manifest, signal)), needsNoAnswer: true };
}

/** Starts no further agent. Those at work finish, so nothing that is being paid for is lost. */
export async function pause(session: Session, manifest: Manifest, watching: Watching = {}): Promise<void> {
  await requireStoppable(session, manifest);
  await driveRun(session, manifest, await signalOrStart(session, manifest, { name: signals.pause }), watching, false);
}

/** Stops the calls in flight too, and ends the run with a report of what it had done. */
export async function cancel(session: Session, manifest: Manifest, watching: Watching = {}): Promise<void> {
  const { status } = await readState(session.store, manifest);
  if (status === 'cancelled') return;
  await requireStoppable(session, manifest);
  // Paused first, so that a workflow which has to be started in order to be cancelled starts nothing.
  const { epoch } = await signalOrStart(session, manifest, { name: signals.pause });
  const { client } = await session.temporal();
  if (await openExecution(session, manifest)) await client.workflow.getHandle(manifest.run).cancel();
  await driveRun(session, manifest, { epoch }, watching, false);
}

async function requireStoppable({ store }: Session, manifest: Manifest): Promise<void> {
  const { status } = await readState(store, manifest);
  if (hasEnded(status))
    throw new UsageError(
      `Run ${manifest.run} has already ended: it is ${status}. See \`muster report ${manifest.run}\`.`,
    );
  if (manifest.parent)
    throw new UsageError(
      `Run ${manifest.run} is part of a campaign, which is stopped as a whole. Name ${manifest.parent.run}.`,
    );
}
