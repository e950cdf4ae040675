// The standalone worker. Run it, on as many machines as you like, with TEMPORAL_ADDRESS and MUSTER_STORE set.

import { messageOf, UsageError } from './src/contracts/errors.ts';
import { loadConfig } from './src/runtime/config.ts';
import { serveFleet } from './src/runtime/fleet/serve.ts';
import { interruptSignal } from './src/runtime/interrupt.ts';

try {
  await serveFleet(await loadConfig(), interruptSignal(), console.error);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = error instanceof UsageError ? 2 : 3;
}
