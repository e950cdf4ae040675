import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { withRun } from '../session.ts';
import { showStatus } from './status.ts';

export function pause(program: Command): void {
  program
    .command('pause')
    .description('let the agents at work finish, and start no more')
    .argument(...RUN_ARGUMENT)
    .addOption(jsonOption())
    .action((run: string, flags: OutputFlags) =>
      withRun(run, async (session, manifest) => {
        const [{ pause }, { live }] = await Promise.all([
          import('../../client/control/control.ts'),
          import('../live.ts'),
        ]);
        await live((watching) => pause(session, manifest, watching));
        return showStatus(session, manifest, flags);
      }),
    );
}
