import { interruptSignal } from '../../runtime/interrupt.ts';
import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { say } from '../output.ts';

export const worker: CliCommand = {
  name: 'worker',
  description: 'serve runs from the Temporal server at TEMPORAL_ADDRESS',
  async run(_args, _flags, { config }) {
    const { serveFleet } = await import('../../runtime/fleet.ts');
    await serveFleet(config, interruptSignal(), say);
    return Exit.complete;
  },
};
