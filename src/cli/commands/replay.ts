import type { Command } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';
import { withSession } from '../session.ts';

export function replay(program: Command): void {
  program
    .command('replay')
    .description("run a run's history against today's code, offline, and print its timeline")
    .argument('<run|file>', 'a run, a bundle, or the JSON of `temporal workflow show`')
    .option('--agents', 'also replay every agent from its journal, and rebuild the report')
    .option('--trust-code', "run the workflow's own code, where a bundle holds one")
    .option('--all', 'name every agent and retry in the timeline')
    .addOption(jsonOption())
    .action((name: string, flags: OutputFlags & { agents?: boolean; all?: boolean; trustCode?: boolean }) =>
      withSession(async (session) => {
        const [{ replay }, { renderReplay }] = await Promise.all([
          import('../../client/inspect/replay.ts'),
          import('../../terminal/replay.ts'),
        ]);
        const replayed = await withWaitNotice('Replaying', replay(session, name, flags));
        present(replayed, flags, (result, style) => renderReplay(result, { ...style, all: flags.all }));
        return replayed.mismatch ? Exit.mismatch : Exit.complete;
      }),
    );
}
