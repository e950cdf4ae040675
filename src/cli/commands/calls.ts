import { type CliCommand, runOrBundle } from '../command.ts';
import { JSON_FLAG, type OutputFlags, RUN_OR_BUNDLE } from '../options.ts';
import { present, say } from '../output.ts';

export const calls: CliCommand<OutputFlags, [string, string?]> = {
  name: 'calls',
  description: "list every model call, or show one's exact request and reply",
  arguments: [RUN_OR_BUNDLE, ['[call]', 'an id from the list']],
  flags: [JSON_FLAG],
  async run([run, call], flags, session) {
    const { listCalls, showCall } = await import('../../client/inspect/calls.ts');
    const { renderCall, renderCalls } = await import('../../terminal/trace.ts');
    const opened = await runOrBundle(session, run);
    if (call !== undefined) return present(await showCall(opened, call), flags, renderCall);
    const made = await listCalls(opened);
    if (made.length === 0 && !flags.json) say(`Run ${opened.manifest.run} has called no model.`);
    return present(made, flags, renderCalls);
  },
};
