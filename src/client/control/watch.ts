import { setTimeout as sleep } from 'node:timers/promises';
import type { Manifest } from '../../contracts/manifest.ts';
import { progressOf } from '../../record/progress.ts';
import { currentState } from '../../record/runs.ts';
import type { Watching } from '../hosting/drive.ts';
import type { Session } from '../session.ts';

const TICK_MS = { embedded: 100, cluster: 500 };

/** Waits while a run is running. It only reads, so it never hosts the run, and leaving changes nothing. */
export async function watch(session: Session, manifest: Manifest, { onProgress, signal }: Watching): Promise<void> {
  while (!signal?.aborted && (await currentState(session, manifest)).status === 'running') {
    const progress = await progressOf(session.store, manifest);
    if (progress) onProgress?.(progress);
    await sleep(TICK_MS[manifest.server]);
  }
}
