import { type CliCommand, manifestOf } from '../command.ts';
import { JSON_FLAG, type OutputFlags } from '../options.ts';
import { present, say } from '../output.ts';

export const approvals: CliCommand<OutputFlags, [string?]> = {
  name: 'approvals',
  description: 'list the actions that wait for a decision',
  arguments: [['[run]', 'only those of this run']],
  flags: [JSON_FLAG],
  async run([run], flags, session) {
    const { listActions } = await import('../../client/inspect/listing.ts');
    const { renderListing } = await import('../../terminal/approvals.ts');
    const pending = await listActions(session, run === undefined ? undefined : await manifestOf(session, run));
    if (pending.length === 0 && !flags.json) say('Nothing is waiting for a decision.');
    return present(pending, flags, (all, style) => renderListing(all, style, Date.now()));
  },
};
