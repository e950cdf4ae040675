import { type Command, Option } from 'commander';
import type { Choice } from '../../client/control/decide.ts';
import type { Decision } from '../../contracts/protocol.ts';
import { byOption, jsonOption, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { withRun } from '../session.ts';

export const approve = decisionCommand('approve', 'let an action happen, and go on with the run');
export const reject = decisionCommand('reject', 'refuse an action');
export const revise = decisionCommand('revise', 'send an action back with a note, for another round and a new action');

function decisionCommand(decision: Decision, description: string): (program: Command) => void {
  const note = new Option('--note <text>', decision === 'revise' ? 'what should change' : 'why, for the record');
  return (program) => {
    program
      .command(decision)
      .description(description)
      .argument(...RUN_ARGUMENT)
      .argument('<action>', 'such as a1')
      .option('--digest <digest>', 'refuse unless the action has this digest; its first 8 characters will do')
      .addOption(note.makeOptionMandatory(decision === 'revise'))
      .addOption(byOption())
      .addOption(jsonOption())
      .action((run: string, action: string, flags: Pick<Choice, 'digest' | 'note' | 'by'> & OutputFlags) =>
        withRun(run, async (session, manifest) => {
          const [{ decide, requireAccepted }, { followToEnd }] = await Promise.all([
            import('../../client/control/decide.ts'),
            import('../following.ts'),
          ]);
          const choice = { ...flags, action, decision };
          const pending = await decide(session, manifest, choice);
          return followToEnd(session, manifest, pending, flags, () =>
            requireAccepted(session, manifest, choice, pending),
          );
        }),
      );
  };
}
