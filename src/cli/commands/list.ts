import type { Command } from 'commander';
import { jsonOption, type OutputFlags } from '../options.ts';
import { present, say } from '../output.ts';
import { withSession } from '../session.ts';

export function list(program: Command): void {
  program
    .command('list')
    .description('list the runs, newest first')
    .addOption(jsonOption())
    .action((flags: OutputFlags) =>
      withSession(async (session) => {
        const [{ listRuns, rowOf }, { renderRuns }] = await Promise.all([
          import('../../record/runs.ts'),
          import('../../terminal/runs.ts'),
        ]);
        const runs = await listRuns(session);
        if (runs.length === 0 && !flags.json) say('There are no runs yet. Start one with `muster audit`.');
        return present(runs, flags, (all, style) =>
          renderRuns(
            all.map((run) => rowOf(session, run)),
            style,
            Date.now(),
          ),
        );
      }),
    );
}
