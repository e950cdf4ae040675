import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG, type OutputFlags } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';

export const doctor: CliCommand<OutputFlags & { model?: string }> = {
  name: 'doctor',
  description: 'check Temporal, git, the store, the sandbox and each model, and show the settings',
  flags: [['--model <name>', 'check this model, as a launch with the same flag would use it'], JSON_FLAG],
  async run(_, flags, session) {
    const { checkUp } = await import('../../client/maintenance/doctor.ts');
    const { renderCheckup } = await import('../../terminal/checkup.ts');
    const checkup = await withWaitNotice('Trying each part and each model', checkUp(session, flags));
    present(checkup, flags, renderCheckup);
    return checkup.checks.some(({ status }) => status === 'failed') ? Exit.badUsage : Exit.complete;
  },
};
