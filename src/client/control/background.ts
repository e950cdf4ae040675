// For front ends that live long. Whatever spends is left to a detached host, so that a run outlives its caller.

import type { Manifest } from '../../contracts/manifest.ts';
import type { Launch } from '../../launch/launch.ts';
import { detach } from '../hosting/detach.ts';
import { Session } from '../session.ts';
import { cancel, pause, recordLaunch, resume, start } from './control.ts';
import { type Choice, decide, requireAccepted } from './decide.ts';
import type { PendingCommand } from './execution.ts';

const PAUSING_MS = 2000;

export function launchInBackground(caller: Session, launch: Launch): Promise<void> {
  return withOwnSession(caller, async (session) => {
    const manifest = await recordLaunch(session, launch);
    await handOver(session, manifest, await start(session, manifest));
  });
}

export function resumeInBackground(
  caller: Session,
  manifest: Manifest,
  limits: Parameters<typeof resume>[2],
): Promise<void> {
  return withOwnSession(caller, async (session) =>
    handOver(session, manifest, await resume(session, manifest, limits)),
  );
}

/** Throws if the decision did not win. */
export function decideInBackground(caller: Session, manifest: Manifest, choice: Choice): Promise<void> {
  return withOwnSession(caller, async (session) => {
    const pending = await decide(session, manifest, choice);
    await handOver(session, manifest, pending);
    await requireAccepted(session, manifest, choice, pending);
  });
}

/** Needs no host of its own. It does not wait for slow agents to finish. */
export function pauseNow(caller: Session, manifest: Manifest): Promise<void> {
  return withOwnSession(caller, (session) => pause(session, manifest, { signal: AbortSignal.timeout(PAUSING_MS) }));
}

/** It takes a moment and spends nothing, so the caller sees it through. */
export function cancelNow(caller: Session, manifest: Manifest): Promise<void> {
  return withOwnSession(caller, (session) => cancel(session, manifest));
}

async function handOver(session: Session, manifest: Manifest, pending: PendingCommand | undefined): Promise<void> {
  if (pending) await detach(session, manifest, pending);
}

/** A connection that stayed open would keep the embedded server from ever going idle, and break at `muster down`. */
export async function withOwnSession<T>(caller: Session, work: (session: Session) => Promise<T>): Promise<T> {
  const session = await Session.open(caller);
  return work(session).finally(() => session.close());
}
