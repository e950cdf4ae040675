import { type CliCommand, manifestOf } from '../command.ts';
import { JSON_FLAG, RUN_ARGUMENT } from '../options.ts';

export const watch: CliCommand = {
  name: 'watch',
  description: "show a run's progress, then its report; leaving does not stop the run",
  arguments: [RUN_ARGUMENT],
  flags: [JSON_FLAG],
  async run([run], flags, session) {
    const { watch } = await import('../../client/control/watch.ts');
    const { live } = await import('../live.ts');
    const { showReport } = await import('../reporting.ts');
    const manifest = await manifestOf(session, run);
    await live((watching) => watch(session, manifest, watching), manifest.limits.budget.tokens);
    return showReport(session, manifest, flags);
  },
};
