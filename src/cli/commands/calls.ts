import type { Command } from 'commander';
import { jsonOption, type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present, say } from '../output.ts';
import { withOpened } from '../session.ts';

export function calls(program: Command): void {
  program
    .command('calls')
    .description("list every model call, or show one's exact request and reply")
    .argument(...RUN_OR_BUNDLE)
    .argument('[call]', 'an id from the list')
    .addOption(jsonOption())
    .action((run: string, call: string | undefined, flags: OutputFlags) =>
      withOpened(run, async (opened) => {
        const [{ listCalls, showCall }, { renderCall, renderCalls }] = await Promise.all([
          import('../../client/inspect/calls.ts'),
          import('../../terminal/trace.ts'),
        ]);
        if (call !== undefined) return present(await showCall(opened, call), flags, renderCall);
        const made = await listCalls(opened);
        if (made.length === 0 && !flags.json) say(`Run ${opened.manifest.run} has called no model.`);
        return present(made, flags, renderCalls);
      }),
    );
}
