import type { OpenedRun } from '../client/inspect/open.ts';
import type { Session } from '../client/session.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { say } from './output.ts';

/** Runs a command's body, whose result is the exit status. */
export async function withSession(body: (session: Session) => Promise<number>): Promise<void> {
  const { Session } = await import('../client/session.ts');
  const session = await Session.open({ notify: say });
  process.exitCode = await body(session);
  await session.close();
}

export function withRun(name: string, body: (session: Session, manifest: Manifest) => Promise<number>): Promise<void> {
  return withSession(async (session) => {
    const { findRun } = await import('../record/runs.ts');
    return body(session, await findRun(session, name));
  });
}

/** For commands that only read, and so take a bundle too. */
export function withOpened(name: string, body: (opened: OpenedRun) => Promise<number>): Promise<void> {
  return withSession(async (session) => {
    const { openRun } = await import('../client/inspect/open.ts');
    return body(await openRun(session, name));
  });
}
