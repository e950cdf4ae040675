import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present } from '../output.ts';
import { withOpened } from '../session.ts';

export function explain(program: Command): void {
  program
    .command('explain')
    .description('trace a finding, a file or an action to the calls and decisions behind it')
    .argument(...RUN_OR_BUNDLE)
    .argument('<id>', "a finding's, an action's or an agent's id, or a file's path")
    .addOption(jsonOption())
    .action((run: string, id: string, flags: OutputFlags) =>
      withOpened(run, async (opened) => {
        const [{ explain }, { renderExplanation }] = await Promise.all([
          import('../../client/inspect/explain.ts'),
          import('../../terminal/trace.ts'),
        ]);
        return present(await explain(opened, id), flags, renderExplanation);
      }),
    );
}
