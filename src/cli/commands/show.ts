import { printableLines } from '../../reports/text.ts';
import { type CliCommand, manifestOf } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present, say } from '../output.ts';

export const show: CliCommand<OutputFlags & { patch?: boolean; all?: boolean }> = {
  name: 'show',
  description: 'show an action that a run asks for, such as a branch, the risks first',
  arguments: [RUN_ARGUMENT, ['<action>', 'such as a1; or "plan", for the playbook that a goal was planned into']],
  flags: [
    ['--all', 'unfold the diffs that rules made'],
    ['--patch', 'print the exact changes, for git apply', { conflicts: 'json' }],
    JSON_FLAG,
  ],
  async run([run, id], { json, patch, all }, session) {
    const { patchOf, savedPlan, viewAction } = await import('../../client/inspect/actions.ts');
    const { renderAction } = await import('../../terminal/action.ts');
    const manifest = await manifestOf(session, run);
    if (id === 'plan') {
      const playbook = await savedPlan(session, manifest);
      if (json || process.stdout.isTTY)
        return present({ playbook }, { json }, () => printableLines(playbook).join('\n'));
      process.stdout.write(playbook);
      return Exit.complete;
    }
    if (patch && !process.stdout.isTTY) {
      process.stdout.write(await patchOf(session, manifest, id));
      return Exit.complete;
    }
    // A patch's raw bytes could act on a terminal, and hold secrets.
    if (patch) say('On a terminal the diff is shown as text. Pipe it, or send it to a file, for the exact patch.');
    const view = await viewAction(session, manifest, id);
    return present(view, { json }, (shown, style) => renderAction(shown, style, all || patch ? 'all' : 'notable'));
  },
};
