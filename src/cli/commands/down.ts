import type { Command } from 'commander';
import { Exit } from '../exit.ts';
import { jsonOption, type OutputFlags } from '../options.ts';
import { printJson, say } from '../output.ts';
import { withSession } from '../session.ts';

export function down(program: Command): void {
  program
    .command('down')
    .description('stop the embedded Temporal server now, and the runs that use it')
    .addOption(jsonOption())
    .action(({ json }: OutputFlags) =>
      withSession(async (session) => {
        const { down } = await import('../../client/maintenance/down.ts');
        const result = await down(session);
        for (const run of result.interrupted) say(`Interrupted ${run}. \`muster resume ${run}\` goes on.`);
        say(result.serverStopped ? 'The embedded server has stopped.' : 'The embedded server was not running.');
        if (json) printJson(result);
        return Exit.complete;
      }),
    );
}
