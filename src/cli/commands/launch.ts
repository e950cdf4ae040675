import { kindNamed, type LaunchCommand } from '../../kinds/kind.ts';
import type { CliCommand } from '../command.ts';
import { LAUNCH, type LaunchFlags } from '../options.ts';

/** A kind's command, with the flags that all launches share. */
export function launchCommand({ kind, argumentNames, flags = [], ...spec }: LaunchCommand): CliCommand<LaunchFlags> {
  return {
    ...spec,
    flags: [...flags, ...LAUNCH],
    async run(args, given, session) {
      const { launchAndFollow } = await import('../launching.ts');
      const named = Object.fromEntries(argumentNames.map((name, index) => [name, args[index]]));
      return launchAndFollow(session, kindNamed(session, kind).launch, { ...given, ...named });
    },
  };
}
