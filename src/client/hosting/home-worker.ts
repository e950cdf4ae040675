// What `muster worker` does for its own home: it fires the schedules, and hosts each waiting run when its timer is due.

import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../contracts/errors.ts';
import { hasEnded } from '../../contracts/protocol/run-state.ts';
import { announcementOf } from '../../reports/announcement.ts';
import type { RunningWorker } from '../../runtime/worker.ts';
import { hostOf } from '../../store/host-lock.ts';
import type { Lock } from '../../store/lock.ts';
import { findManifest, readState } from '../../store/runs.ts';
import { start } from '../control/control.ts';
import { queueOf, scheduleNames } from '../schedules/files.ts';
import { runNight } from '../schedules/fire.ts';
import type { Session } from '../session.ts';
import { driveRun } from './drive.ts';
import { logToHome } from './host-log.ts';
import { forgetWake, lockForWorker, runsToWake } from './wakes.ts';

const POLL_MS = 1000;
const AFTER_FAULT_MS = 60_000;

export async function hasTimedWork(session: Session): Promise<boolean> {
  return (await scheduleNames(session.home)).length + (await runsToWake(session)).length > 0;
}

/** Until `signal` trips. It writes nothing to a home that has no such work, as a fleet's worker's has none. */
export async function serveHome(session: Session, signal: AbortSignal): Promise<void> {
  const waking = new Map<string, Promise<unknown>>();
  const pause = (ms: number) => sleep(ms, undefined, { signal }).catch(() => {});
  let lock: Lock | undefined;
  let schedules: RunningWorker | undefined;
  try {
    for (; !signal.aborted; await pause(POLL_MS)) {
      lock ??= (await hasTimedWork(session)) ? await lockForWorker(session) : undefined;
      if (!lock) continue;
      if (schedules?.hasFailed()) await schedules.stopped;
      if (!schedules && (await scheduleNames(session.home)).length > 0) schedules = await serveSchedules(session);
      for (const run of (await runsToWake(session)).filter((each) => !waking.has(each))) {
        const woken = wakeIfDue(session, run, signal).catch((error) => {
          session.notify(`Run ${run} could not be woken: ${messageOf(error)}`);
          return pause(AFTER_FAULT_MS);
        });
        waking.set(
          run,
          woken.finally(() => waking.delete(run)),
        );
      }
    }
  } finally {
    await Promise.all([schedules?.stop(), ...(signal.aborted ? waking.values() : [])]);
    await lock?.release();
  }
}

async function serveSchedules(session: Session): Promise<RunningWorker> {
  await logToHome(session);
  const { startScheduleWorker } = await import('../../runtime/schedule-worker.ts');
  const [temporal, taskQueue] = [await session.temporal(), await queueOf(session.home)];
  return startScheduleWorker(temporal, taskQueue, (firing, signal) => runNight(session, firing, signal));
}

/** Also takes up one whose host was lost in the middle of a look. */
async function wakeIfDue(session: Session, run: string, signal: AbortSignal): Promise<void> {
  const manifest = await findManifest(session.store, run);
  // It may be in another store, which another worker of this home will be given.
  if (!manifest) return;
  const before = await readState(session.store, manifest);
  const { status, wakeAtMs = Infinity, pause } = before;
  if (hasEnded(status)) return forgetWake(session, run);
  const isDue = status === 'running' || (wakeAtMs <= Date.now() && pause?.cause !== 'person');
  const pending = isDue && !(await hostOf(session, manifest)) && (await start(session, manifest));
  if (!pending) return;
  await driveRun(session, manifest, { ...pending, isUnattended: true }, { signal });
  const { text } = announcementOf(manifest, await readState(session.store, manifest));
  if (!signal.aborted && text !== announcementOf(manifest, before).text) session.notify(text);
}
