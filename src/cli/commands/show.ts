import { type Command, Option } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present, say } from '../output.ts';
import { withRun } from '../session.ts';

export function show(program: Command): void {
  program
    .command('show')
    .description('show what an action would do, the risks first')
    .argument(...RUN_ARGUMENT)
    .argument('<action>', 'such as a1')
    .option('--all', 'unfold the diffs that rules made')
    .addOption(new Option('--patch', 'print the exact changes, for git apply').conflicts('json'))
    .addOption(jsonOption())
    .action((run: string, id: string, { json, patch, all }: OutputFlags & { patch?: boolean; all?: boolean }) =>
      withRun(run, async (session, manifest) => {
        const [{ patchOf, viewAction }, { renderAction }] = await Promise.all([
          import('../../client/inspect/actions.ts'),
          import('../../terminal/action.ts'),
        ]);
        if (patch && !process.stdout.isTTY) {
          process.stdout.write(await patchOf(session, manifest, id));
          return Exit.complete;
        }
        // A patch's raw bytes could act on a terminal, and hold secrets.
        if (patch) say('On a terminal the diff is shown as text. Pipe it, or send it to a file, for the exact patch.');
        const view = await viewAction(session, manifest, id);
        return present(view, { json }, (shown, style) => renderAction(shown, style, all || patch ? 'all' : 'notable'));
      }),
    );
}
