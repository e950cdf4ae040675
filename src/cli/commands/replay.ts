import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { JSON_FLAG, type OutputFlags } from '../options.ts';
import { present, withWaitNotice } from '../output.ts';

export const replay: CliCommand<OutputFlags & { agents?: boolean; all?: boolean; trustCode?: boolean }> = {
  name: 'replay',
  description: "run a run's history against today's code, offline, and print its timeline",
  arguments: [['<run|file>', 'a run, a bundle, or the JSON of `temporal workflow show`']],
  flags: [
    ['--agents', 'also replay every agent from its journal, and rebuild the report'],
    ['--trust-code', "run the workflow's own code, where a bundle holds one"],
    ['--all', 'name every agent and retry in the timeline'],
    JSON_FLAG,
  ],
  async run([name], flags, session) {
    const { replay } = await import('../../client/inspect/replay.ts');
    const { renderReplay } = await import('../../terminal/replay.ts');
    const replayed = await withWaitNotice('Replaying', replay(session, name, flags));
    present(replayed, flags, (result, style) => renderReplay(result, { ...style, all: flags.all }));
    return replayed.mismatch ? Exit.mismatch : Exit.complete;
  },
};
