import { stopEmbedded } from '../../runtime/temporal/embedded.ts';
import { stopProcess } from '../../runtime/temporal/server.ts';
import { hostOf } from '../../store/host-lock.ts';
import { listManifests } from '../../store/runs.ts';
import type { Session } from '../session.ts';

/** Stops every host of this home, and then the embedded server. The runs can all be resumed. */
export async function down(session: Session): Promise<{ interrupted: string[]; serverStopped: boolean }> {
  const interrupted: string[] = [];
  for (const manifest of await listManifests(session.store)) {
    const host = await hostOf(session, manifest);
    if (!host) continue;
    await stopProcess(host);
    interrupted.push(manifest.run);
  }
  return { interrupted, serverStopped: await stopEmbedded(session.home) };
}
