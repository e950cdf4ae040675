import { stopEmbedded } from '../../runtime/temporal/embedded.ts';
import { stopProcess } from '../../runtime/temporal/server.ts';
import { hostOf } from '../../store/host-lock.ts';
import type { ProcessId } from '../../store/lock.ts';
import { listManifests } from '../../store/runs.ts';
import { workerOf } from '../hosting/wakes.ts';
import type { Session } from '../session.ts';

/** Stops the worker and every host of this home, and then the embedded server. The runs can all be resumed. */
export async function down(session: Session): Promise<{ interrupted: string[]; serverStopped: boolean }> {
  const interrupted: string[] = [];
  const hosts: ProcessId[] = [];
  for (const manifest of await listManifests(session.store)) {
    const host = !manifest.parent && (await hostOf(session, manifest));
    if (!host) continue;
    hosts.push(host);
    interrupted.push(manifest.run);
  }
  for (const each of [await workerOf(session), ...hosts]) if (each) await stopProcess(each);
  return { interrupted, serverStopped: await stopEmbedded(session.home) };
}
