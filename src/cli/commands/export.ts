import { type CliCommand, manifestOf } from '../command.ts';
import { JSON_FLAG, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';

export const exportBundle: CliCommand<OutputFlags & { out: string }> = {
  name: 'export',
  description: 'write a run to one portable file, with secrets masked',
  arguments: [RUN_ARGUMENT],
  flags: [['--out <file>', 'where to write the bundle', { required: true }], JSON_FLAG],
  async run([run], flags, session) {
    const { exportRun } = await import('../../client/inspect/export.ts');
    const { renderExported } = await import('../../terminal/replay.ts');
    const exporting = exportRun(session, await manifestOf(session, run), flags.out);
    return present(await withWaitNotice('Gathering the run', exporting), flags, renderExported);
  },
};
