import { FAIL_ON } from '../../contracts/command.ts';
import { type CliCommand, manifestOf } from '../command.ts';
import { DETACH, JSON_FLAG, type LaunchFlags, LIMITS, type LimitFlags, RUN_ARGUMENT } from '../options.ts';

export const resume: CliCommand<LimitFlags & LaunchFlags> = {
  name: 'resume',
  description: 'go on with a run that was paused or interrupted, or redo what failed in it',
  arguments: [RUN_ARGUMENT],
  flags: [...LIMITS, FAIL_ON, DETACH, JSON_FLAG],
  async run([run], flags, session) {
    const { resume } = await import('../../client/control/control.ts');
    const { followToEnd } = await import('../following.ts');
    const manifest = await manifestOf(session, run);
    return followToEnd(session, manifest, await resume(session, manifest, flags), flags);
  },
};
