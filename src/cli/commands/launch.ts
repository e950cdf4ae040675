import type { Command } from 'commander';
import { kindNamed, type LaunchCommand } from '../../kinds/kind.ts';
import { failOnOption, withLaunchOptions } from '../options.ts';
import { withSession } from '../session.ts';

/** Adds a kind's command, with the flags that all launches share. */
export function launchCommand({ kind, define, failOn, arguments: names }: LaunchCommand): (program: Command) => void {
  return (program) => {
    const command = define(program);
    if (failOn) command.addOption(failOnOption());
    withLaunchOptions(command).action(() =>
      withSession(async (session) => {
        const { launchAndFollow } = await import('../launching.ts');
        const given = Object.fromEntries(names.map((name, index) => [name, command.processedArgs[index]]));
        return launchAndFollow(session, kindNamed(session, kind).launch, { ...command.opts(), ...given });
      }),
    );
  };
}
