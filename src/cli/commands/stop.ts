import { type CliCommand, manifestOf } from '../command.ts';
import { JSON_FLAG, RUN_ARGUMENT } from '../options.ts';
import { status } from './status.ts';

export const pause = stopCommand('pause', 'let the agents at work finish, and start no more');
export const cancel = stopCommand('cancel', 'stop a run at once, and keep what it has found');

function stopCommand(name: 'pause' | 'cancel', description: string): CliCommand {
  return {
    name,
    description,
    arguments: [RUN_ARGUMENT],
    flags: [JSON_FLAG],
    async run([run], flags, session) {
      const control = await import('../../client/control/control.ts');
      const { live } = await import('../live.ts');
      const manifest = await manifestOf(session, run);
      await live((watching) => control[name](session, manifest, watching));
      return status.run([manifest.run], flags, session);
    },
  };
}
