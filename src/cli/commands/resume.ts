import type { Command } from 'commander';
import {
  detachOption,
  failOnOption,
  jsonOption,
  type LaunchFlags,
  type LimitFlags,
  RUN_ARGUMENT,
  withLimits,
} from '../options.ts';
import { withRun } from '../session.ts';

export function resume(program: Command): void {
  const command = program
    .command('resume')
    .description('go on with a run that was paused or interrupted, or redo what failed in it')
    .argument(...RUN_ARGUMENT);
  withLimits(command)
    .addOption(failOnOption())
    .addOption(detachOption())
    .addOption(jsonOption())
    .action((run: string, flags: LimitFlags & LaunchFlags) =>
      withRun(run, async (session, manifest) => {
        const [{ resume }, { followToEnd }] = await Promise.all([
          import('../../client/control/control.ts'),
          import('../following.ts'),
        ]);
        const changes = {
          budget: { tokens: flags.budgetTokens, usd: flags.budgetUsd },
          concurrency: flags.concurrency,
        };
        return followToEnd(session, manifest, await resume(session, manifest, changes), flags);
      }),
    );
}
