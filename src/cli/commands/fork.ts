import type { Command } from 'commander';
import type { ForkOptions } from '../../launch/fork.ts';
import { failOnOption, type LaunchFlags, RUN_ARGUMENT, withLaunchOptions } from '../options.ts';
import { withRun } from '../session.ts';

export function fork(program: Command): void {
  const command = program
    .command('fork')
    .description('run again on the same snapshot with another model, playbook or budget')
    .argument(...RUN_ARGUMENT)
    .option('--playbook <name|file>', 'another playbook of the same kind')
    .option('--dismissals <file>', 'other dismissals and lessons')
    .addOption(failOnOption());
  withLaunchOptions(command).action((run: string, flags: ForkOptions & LaunchFlags) =>
    withRun(run, async (session, parent) => {
      const [{ forkOf, inheritedOptions }, { launchAndFollow }] = await Promise.all([
        import('../../launch/fork.ts'),
        import('../launching.ts'),
      ]);
      return launchAndFollow(session, forkOf(parent), { ...inheritedOptions(parent), ...flags });
    }),
  );
}
