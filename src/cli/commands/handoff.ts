import { type CliCommand, runOrBundle } from '../command.ts';
import { JSON_FLAG, RUN_OR_BUNDLE } from '../options.ts';
import { present } from '../output.ts';

export const handoff: CliCommand = {
  name: 'handoff',
  description: 'print what a person needs in order to take a run over',
  arguments: [RUN_OR_BUNDLE],
  flags: [JSON_FLAG],
  async run([run], flags, session) {
    const { handoff } = await import('../../client/inspect/handoff.ts');
    const { renderHandoff } = await import('../../terminal/handoff.ts');
    return present(await handoff(await runOrBundle(session, run)), flags, renderHandoff);
  },
};
