import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { withRun } from '../session.ts';
import { showStatus } from './status.ts';

export function cancel(program: Command): void {
  program
    .command('cancel')
    .description('stop a run at once, and keep what it has found')
    .argument(...RUN_ARGUMENT)
    .addOption(jsonOption())
    .action((run: string, flags: OutputFlags) =>
      withRun(run, async (session, manifest) => {
        const [{ cancel }, { live }] = await Promise.all([
          import('../../client/control/control.ts'),
          import('../live.ts'),
        ]);
        await live((watching) => cancel(session, manifest, watching));
        return showStatus(session, manifest, flags);
      }),
    );
}
