import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present } from '../output.ts';
import { withOpened } from '../session.ts';

export function handoff(program: Command): void {
  program
    .command('handoff')
    .description('print what a person needs in order to take a run over')
    .argument(...RUN_OR_BUNDLE)
    .addOption(jsonOption())
    .action((run: string, flags: OutputFlags) =>
      withOpened(run, async (opened) => {
        const [{ handoff }, { renderHandoff }] = await Promise.all([
          import('../../client/inspect/handoff.ts'),
          import('../../terminal/trace.ts'),
        ]);
        return present(await handoff(opened), flags, renderHandoff);
      }),
    );
}
