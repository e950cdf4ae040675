import { type CliCommand, manifestOf } from '../command.ts';
import { JSON_FLAG, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present } from '../output.ts';

export const status: CliCommand<OutputFlags, [string]> = {
  name: 'status',
  description: 'show where a run stands',
  arguments: [RUN_ARGUMENT],
  flags: [JSON_FLAG],
  async run([run], flags, session) {
    const { rowOf, summarize } = await import('../../record/summary.ts');
    const { renderStatus } = await import('../../terminal/runs.ts');
    const summary = await summarize(session, await manifestOf(session, run));
    return present(summary, flags, (_, style) => renderStatus(rowOf(session, summary), style));
  },
};
