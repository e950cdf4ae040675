import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Manifest } from '../../contracts/manifest.ts';
import { packageRoot } from '../../contracts/package.ts';
import { hostFolder, hostOf } from '../../store/host-lock.ts';
import { rootOf } from '../../store/members.ts';
import { readManifest, readState } from '../../store/runs.ts';
import type { PendingCommand } from '../control/execution.ts';
import type { Session } from '../session.ts';
import { needsHost } from './host.ts';

/** How long a new host is watched for its first answer, or for a failure to start. */
const ANSWER_MS = 1500;

/** Leaves a command to a host that outlives this process. On a cluster the fleet does all but its actions. */
export async function detach(session: Session, given: Manifest, pending: PendingCommand): Promise<void> {
  const manifest = await rootOf(session.store, given);
  if (!needsHost(session, manifest)) return;
  const { child, logPath } = spawnHost(session, manifest, pending);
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

function spawnHost(session: Session, manifest: Manifest, pending: PendingCommand) {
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
  return { child, logPath };
}
