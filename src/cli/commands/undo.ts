import { type CliCommand, manifestOf } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG, RUN_ARGUMENT } from '../options.ts';
import { printJson, say } from '../output.ts';

export const undo: CliCommand = {
  name: 'undo',
  description: "take back a run's actions, the latest first, unless others have built on them",
  arguments: [RUN_ARGUMENT],
  flags: [JSON_FLAG],
  async run([run], { json }, session) {
    const { undo } = await import('../../client/control/undo.ts');
    const { reportOf } = await import('../../record/runs.ts');
    const { live } = await import('../live.ts');
    const manifest = await manifestOf(session, run);
    const [undoing] = await Promise.allSettled([live((watching) => undo(session, manifest, watching))]);
    // What was undone is told even if a later step was refused.
    const report = await reportOf(session, manifest);
    for (const { id, status, outcome } of report.actions.toReversed())
      if (status === 'undone') say(`${id}: ${outcome}`);
    if (undoing.status === 'rejected') throw undoing.reason;
    if (json) printJson(report);
    return report.status === 'paused' ? Exit.incomplete : Exit.complete;
  },
};
