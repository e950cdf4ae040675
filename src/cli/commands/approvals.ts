import type { Command } from 'commander';
import { jsonOption, type OutputFlags } from '../options.ts';
import { present, say } from '../output.ts';
import { withSession } from '../session.ts';

export function approvals(program: Command): void {
  program
    .command('approvals')
    .description('list the actions that wait for a decision')
    .argument('[run]', 'only those of this run')
    .addOption(jsonOption())
    .action((run: string | undefined, flags: OutputFlags) =>
      withSession(async (session) => {
        const [{ pendingActions }, { findRun }, { renderPending }] = await Promise.all([
          import('../../client/inspect/actions.ts'),
          import('../../record/runs.ts'),
          import('../../terminal/action.ts'),
        ]);
        const pending = await pendingActions(session, run === undefined ? undefined : await findRun(session, run));
        if (pending.length === 0 && !flags.json) say('Nothing is waiting for a decision.');
        return present(pending, flags, (all, style) => renderPending(all, style, Date.now()));
      }),
    );
}
