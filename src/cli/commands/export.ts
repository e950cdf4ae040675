import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';
import { withRun } from '../session.ts';

export function exportBundle(program: Command): void {
  program
    .command('export')
    .description('write a run to one portable file, with secrets masked')
    .argument(...RUN_ARGUMENT)
    .requiredOption('--out <file>', 'where to write the bundle')
    .addOption(jsonOption())
    .action((run: string, flags: OutputFlags & { out: string }) =>
      withRun(run, async (session, manifest) => {
        const [{ exportRun }, { renderExported }] = await Promise.all([
          import('../../client/inspect/export.ts'),
          import('../../terminal/replay.ts'),
        ]);
        return present(
          await withWaitNotice('Gathering the run', exportRun(session, manifest, flags.out)),
          flags,
          renderExported,
        );
      }),
    );
}
