import { type CliCommand, runOrBundle } from '../command.ts';
import { JSON_FLAG, RUN_OR_BUNDLE } from '../options.ts';
import { present } from '../output.ts';

export const explain: CliCommand = {
  name: 'explain',
  description: 'trace a finding, a file or an action to the calls and decisions behind it',
  arguments: [RUN_OR_BUNDLE, ['<id>', "a finding's, an action's or an agent's id, or a file's path"]],
  flags: [JSON_FLAG],
  async run([run, id], flags, session) {
    const { explain } = await import('../../client/inspect/explain.ts');
    const { renderExplanation } = await import('../../terminal/trace.ts');
    return present(await explain(await runOrBundle(session, run), id), flags, renderExplanation);
  },
};
