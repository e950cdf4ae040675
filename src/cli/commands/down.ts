import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG } from '../options.ts';
import { printJson, say } from '../output.ts';

export const down: CliCommand = {
  name: 'down',
  description: 'stop the embedded Temporal server now, and the runs that use it',
  flags: [JSON_FLAG],
  async run(_, { json }, session) {
    const { down } = await import('../../client/maintenance/down.ts');
    const result = await down(session);
    for (const run of result.interrupted) say(`Interrupted ${run}. \`muster resume ${run}\` goes on.`);
    say(result.serverStopped ? 'The embedded server has stopped.' : 'The embedded server was not running.');
    if (json) printJson(result);
    return Exit.complete;
  },
};
