import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection, TransportError } from '@temporalio/worker';
import { UsageError } from '../../contracts/errors.ts';
import type { ConnectionOptions } from './profile.ts';

const PATIENCE_MS = 30_000;
const RETRY_MS = 250;

/** Waits for a server that is restarting. The SDK does so only once it has been connected. */
export async function connectWorker(options: ConnectionOptions, patienceMs = PATIENCE_MS): Promise<NativeConnection> {
  for (const deadline = performance.now() + patienceMs; ; await sleep(RETRY_MS)) {
    try {
      return await NativeConnection.connect(options);
    } catch (error) {
      if (!(error instanceof TransportError)) throw error;
      if (performance.now() < deadline) continue;
      throw new UsageError(
        `Temporal at ${options.address} does not answer (${error.message}). Nothing is lost: try again once it is back.`,
      );
    }
  }
}
