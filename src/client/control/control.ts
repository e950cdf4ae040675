import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../contracts/errors.ts';
import { type Manifest, workflowTypeOf } from '../../contracts/manifest.ts';
import { packageRoot } from '../../contracts/package.ts';
import { type ResumeSignal, signals } from '../../contracts/protocol/messages.ts';
import { hasEnded } from '../../contracts/protocol/run-state.ts';
import type { Launch } from '../../launch/launch.ts';
import { checkPrices } from '../../launch/models.ts';
import type { LaunchOptions, limitOptions } from '../../launch/options.ts';
import { hostFolder, hostOf, markStarting } from '../../store/host-lock.ts';
import { rootOf } from '../../store/members.ts';
import { readManifest, readState } from '../../store/runs.ts';
import { driveRun, type Watching } from '../hosting/drive.ts';
import { needsHost } from '../hosting/host.ts';
import type { Session } from '../session.ts';
import { openExecution, type PendingCommand, type Signal, signalOrStart } from './execution.ts';
import { restoreState } from './restore.ts';

/** How long a new host is watched for its first answer, or for a failure to start. */
const ANSWER_MS = 1500;

/** The server comes first, so that one which cannot be had leaves no run behind. */
export async function recordLaunch(session: Session, launch: Launch): Promise<Manifest> {
  if (!launch.isNew) return launch.record();
  await session.temporal();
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

/** Leaves a command to a host that outlives this process. On a cluster the fleet does all but its actions. */
export async function detach(session: Session, given: Manifest, pending: PendingCommand): Promise<void> {
  const manifest = await rootOf(session.store, given);
  if (!needsHost(session, manifest)) return;
  const folder = hostFolder(session, manifest);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const logPath = join(folder, 'host.log');
  const log = openSync(logPath, 'a');
  const program = join(packageRoot, 'dist/src/client/hosting/detached.js');
  const child = spawn(process.execPath, [program, manifest.run, JSON.stringify(pending)], {
    env: session.env,
    detached: true,
    stdio: ['ignore', log, log],
    windowsHide: true,
  });
  child.unref();
  closeSync(log);
  let hostedSinceMs: number | undefined;
  async function hasTakenOver(): Promise<boolean> {
    if (!(await hostOf(session, manifest))) return false;
    hostedSinceMs ??= Date.now();
    const { tickets, status, epoch, revision } = await readState(session.store, manifest);
    const [member] = Object.keys(pending.members ?? {});
    const answerer = member ? await readState(session.store, await readManifest(session.store, member)) : { tickets };
    if (answerer.tickets.includes(pending.ticket ?? '')) return true;
    // A workflow answers only between steps, and one step may take hours. The server keeps the signal until then.
    const isUnderWay = status === 'running' && epoch >= pending.epoch && revision > 0;
    return pending.needsNoAnswer === true && isUnderWay && Date.now() - hostedSinceMs > ANSWER_MS;
  }
  while (child.exitCode === null && child.signalCode === null && !(await hasTakenOver())) await sleep(50);
  if (child.exitCode || child.signalCode)
    throw new Error(`The host of run ${manifest.run} stopped at once. See ${logPath}.`);
}
