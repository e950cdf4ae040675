import { UsageError } from '../../contracts/errors.ts';
import { interruptSignal } from '../../runtime/interrupt.ts';
import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { say } from '../output.ts';

export const worker: CliCommand = {
  name: 'worker',
  description: 'fire schedules and follow pull requests; with TEMPORAL_ADDRESS, also serve runs from that server',
  async run(_args, _flags, session) {
    const { hasTimedWork, serveHome } = await import('../../client/hosting/home-worker.ts');
    const { workerOf } = await import('../../client/hosting/wakes.ts');
    const signal = interruptSignal();
    if (session.server === 'cluster') {
      const { serveFleet } = await import('../../runtime/fleet/serve.ts');
      await serveFleet(session.config, signal, say, () => serveHome(session, signal));
      return Exit.complete;
    }
    if (!(await hasTimedWork(session))) {
      throw new UsageError(
        'There is no schedule to fire and no pull request to follow, and each command hosts its own run. ' +
          'To serve an outside Temporal server, set TEMPORAL_ADDRESS.',
      );
    }
    const other = await workerOf(session);
    if (other)
      throw new UsageError(
        `A worker serves ${session.home} already, as process ${other.pid}. \`muster down\` stops it.`,
      );
    say(
      `Firing the schedules of ${session.home}, and following its pull requests. Ctrl-C stops that, and loses nothing.`,
    );
    await serveHome(session, signal);
    return Exit.complete;
  },
};
