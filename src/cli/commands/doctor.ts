import type { Command } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';
import { withSession } from '../session.ts';

export function doctor(program: Command): void {
  program
    .command('doctor')
    .description('check Temporal, git, the store, the sandbox and each model, and show the settings')
    .option('--model <name>', 'check this model, as a launch with the same flag would use it')
    .addOption(jsonOption())
    .action(({ json, model }: OutputFlags & { model?: string }) =>
      withSession(async (session) => {
        const [{ checkUp }, { renderCheckup }] = await Promise.all([
          import('../../client/maintenance/doctor.ts'),
          import('../../terminal/checkup.ts'),
        ]);
        const checkup = await withWaitNotice('Trying each part and each model', checkUp(session, { model }));
        present(checkup, { json }, renderCheckup);
        return checkup.checks.some(({ status }) => status === 'failed') ? Exit.badUsage : Exit.complete;
      }),
    );
}
