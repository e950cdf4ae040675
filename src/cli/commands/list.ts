import type { CliCommand } from '../command.ts';
import { JSON_FLAG } from '../options.ts';
import { present, say } from '../output.ts';

export const list: CliCommand = {
  name: 'list',
  description: 'list the runs, newest first',
  flags: [JSON_FLAG],
  async run(_, flags, session) {
    const { listRuns, rowOf } = await import('../../record/summary.ts');
    const { renderRuns } = await import('../../terminal/runs.ts');
    const runs = await listRuns(session);
    if (runs.length === 0 && !flags.json) say('There are no runs yet. Start one with `muster audit`.');
    const rows = runs.map((run) => rowOf(session, run));
    return present(runs, flags, (_, style) => renderRuns(rows, style, Date.now()));
  },
};
