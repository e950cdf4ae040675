import type { Command } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { printJson, say } from '../output.ts';
import { withRun } from '../session.ts';

export function undo(program: Command): void {
  program
    .command('undo')
    .description("take back a run's actions, the latest first, unless others have built on them")
    .argument(...RUN_ARGUMENT)
    .addOption(jsonOption())
    .action((run: string, { json }: OutputFlags) =>
      withRun(run, async (session, manifest) => {
        const [{ undo }, { reportOf }, { live }] = await Promise.all([
          import('../../client/control/decide.ts'),
          import('../../record/runs.ts'),
          import('../live.ts'),
        ]);
        const tell = async () => {
          const report = await reportOf(session, manifest);
          for (const { id, status, outcome } of report.actions.toReversed())
            if (status === 'undone') say(`${id}: ${outcome}`);
          return report;
        };
        await live((watching) => undo(session, manifest, watching)).catch((error) =>
          tell().then(() => Promise.reject(error)),
        );
        const report = await tell();
        if (json) printJson(report);
        return report.status === 'paused' ? Exit.incomplete : Exit.complete;
      }),
    );
}
