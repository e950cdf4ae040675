import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { withRun } from '../session.ts';

export function watch(program: Command): void {
  program
    .command('watch')
    .description("show a run's progress, then its report; leaving does not stop the run")
    .argument(...RUN_ARGUMENT)
    .addOption(jsonOption())
    .action((run: string, flags: OutputFlags) =>
      withRun(run, async (session, manifest) => {
        const [{ watch }, { live }, { showReport }] = await Promise.all([
          import('../../client/control/watch.ts'),
          import('../live.ts'),
          import('../reporting.ts'),
        ]);
        await live((watching) => watch(session, manifest, watching), manifest.limits.budget.tokens);
        return showReport(session, manifest, flags);
      }),
    );
}
