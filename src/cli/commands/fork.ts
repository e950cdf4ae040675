import { FAIL_ON } from '../../contracts/command.ts';
import type { ForkOptions } from '../../launch/fork.ts';
import { type CliCommand, manifestOf } from '../command.ts';
import { LAUNCH, type LaunchFlags, RUN_ARGUMENT } from '../options.ts';

export const fork: CliCommand<ForkOptions & LaunchFlags> = {
  name: 'fork',
  description: 'run again on the same snapshot with another model, playbook or budget',
  arguments: [RUN_ARGUMENT],
  flags: [
    ['--playbook <name|file>', 'another playbook of the same kind'],
    ['--dismissals <file>', 'other dismissals and lessons'],
    FAIL_ON,
    ...LAUNCH,
  ],
  async run([run], flags, session) {
    const { forkOf, inheritedOptions } = await import('../../launch/fork.ts');
    const { launchAndFollow } = await import('../launching.ts');
    const parent = await manifestOf(session, run);
    return launchAndFollow(session, forkOf(session, parent), { ...inheritedOptions(parent), ...flags });
  },
};
