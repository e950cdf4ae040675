import type { Choice } from '../../client/control/decide.ts';
import { collect, type Flag } from '../../contracts/command.ts';
import type { Decision } from '../../contracts/protocol.ts';
import { type CliCommand, manifestOf } from '../command.ts';
import { BY, JSON_FLAG, type OutputFlags, RUN_ARGUMENT } from '../options.ts';

const REVISION: Flag[] = [
  ['--note <text>', 'what should change'],
  ['--only <glob>', 'keep only the changes to these files; may be repeated', { parse: collect }],
  ['--except <glob>', 'take out the changes to these files; may be repeated', { parse: collect }],
  ['--rebase', 'put the change on the commit at which your branch now stands'],
];

export const approve = decisionCommand('approve', 'let an action happen, and go on with the run');
export const reject = decisionCommand('reject', 'refuse an action');
export const revise = decisionCommand('revise', 'send an action back, for another round and a new action');

function decisionCommand(decision: Decision, description: string): CliCommand<Omit<Choice, 'action'> & OutputFlags> {
  return {
    name: decision,
    description,
    arguments: [RUN_ARGUMENT, ['<action>', 'such as a1']],
    flags: [
      ['--digest <digest>', 'refuse unless the action has this digest; its first 8 characters will do'],
      ...(decision === 'revise' ? REVISION : [['--note <text>', 'why, for the record'] as const]),
      ['--sign <keyfile>', 'sign the decision with this SSH key, for a run with approvers'],
      BY,
      JSON_FLAG,
    ],
    async run([run, action], flags, session) {
      const { decide, requireAccepted } = await import('../../client/control/decide.ts');
      const { followToEnd } = await import('../following.ts');
      const manifest = await manifestOf(session, run);
      const choice = { ...flags, action, decision };
      const pending = await decide(session, manifest, choice);
      return followToEnd(session, manifest, pending, { ...flags, decided: action }, () =>
        requireAccepted(session, manifest, choice, pending),
      );
    },
  };
}
