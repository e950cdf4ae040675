import type { Choice } from '../../client/control/decide.ts';
import type { ListedChoice } from '../../client/control/decide-listed.ts';
import type { Session } from '../../client/session.ts';
import { counted } from '../../contracts/collections.ts';
import { collect, type Flag } from '../../contracts/command.ts';
import { UsageError } from '../../contracts/errors.ts';
import { type CliCommand, manifestOf } from '../command.ts';
import { Exit } from '../exit.ts';
import { BY, JSON_FLAG, type OutputFlags, RUN_ARGUMENT } from '../options.ts';
import { present, say } from '../output.ts';

type Flags = Omit<Choice, 'action' | 'decision'> & OutputFlags;
type ListedFlags = Flags & Pick<ListedChoice, 'risky'> & { listed?: string };

const DIGEST: Flag = ['--digest <digest>', 'refuse unless the action has this digest; its first 8 characters will do'];
const SIGN: Flag = ['--sign <keyfile>', 'sign the decision with this SSH key, for a run with approvers'];

export const approve = decisionCommand('approve', 'let an action happen, and go on with the run');
export const reject = decisionCommand('reject', 'refuse an action');

export const revise: CliCommand<Flags> = {
  name: 'revise',
  description: 'send an action back, for another round and a new action',
  arguments: [RUN_ARGUMENT, ['<action>', 'such as a1']],
  flags: [
    DIGEST,
    ['--note <text>', 'what should change'],
    ['--only <glob>', 'keep only the changes to these files; may be repeated', { parse: collect }],
    ['--except <glob>', 'take out the changes to these files; may be repeated', { parse: collect }],
    ['--rebase', 'put the change on the commit at which your branch now stands'],
    SIGN,
    BY,
    JSON_FLAG,
  ],
  run: ([run, action], flags, session) => decideOne(session, run, { ...flags, action, decision: 'revise' }),
};

function decisionCommand(
  decision: ListedChoice['decision'],
  description: string,
): CliCommand<ListedFlags, [string?, string?]> {
  return {
    name: decision,
    description,
    arguments: [
      ['[run]', RUN_ARGUMENT[1]],
      ['[action]', 'such as a1'],
    ],
    flags: [
      DIGEST,
      [
        '--listed <token>',
        'instead of one action, those that `muster approvals` listed with this token',
        { conflicts: 'digest' },
      ],
      ['--risky', 'with --listed: also those that were set apart for their warnings'],
      ['--note <text>', 'why, for the record'],
      SIGN,
      BY,
      JSON_FLAG,
    ],
    async run([run, action], { listed, ...flags }, session) {
      if (listed !== undefined && run === undefined) return decideMany(session, listed, { ...flags, decision });
      if (listed === undefined && run !== undefined && action !== undefined && !flags.risky)
        return decideOne(session, run, { ...flags, action, decision });
      throw new UsageError(
        `Give either a run and an action, as in \`muster ${decision} last a1\`, or --listed TOKEN, with --risky if you like. See \`muster approvals\`.`,
      );
    },
  };
}

async function decideOne(session: Session, run: string, choice: Choice & OutputFlags): Promise<number> {
  const { decide, requireAccepted } = await import('../../client/control/decide.ts');
  const { followToEnd } = await import('../following.ts');
  const manifest = await manifestOf(session, run);
  const pending = await decide(session, manifest, choice);
  return followToEnd(session, manifest, pending, { ...choice, decided: choice.action }, () =>
    requireAccepted(session, manifest, choice, pending),
  );
}

async function decideMany(session: Session, token: string, choice: ListedChoice & OutputFlags): Promise<number> {
  const { decideListed } = await import('../../client/control/decide-listed.ts');
  const { pendingActions, timedWaitsOf } = await import('../../client/inspect/actions.ts');
  const { renderOutcomes } = await import('../../terminal/approvals.ts');
  const { live } = await import('../live.ts');
  const outcomes = await live((watching) => decideListed(session, token, choice, watching));
  present(outcomes, choice, renderOutcomes);
  const runs = new Set(outcomes.map(({ run }) => run));
  const waiting = (await pendingActions(session)).filter(({ run }) => runs.has(run));
  if (waiting.length > 0)
    say(`Still waiting in these runs: ${counted(waiting.length, 'action')}. See \`muster approvals\`.`);
  for (const line of await timedWaitsOf(session, runs)) say(line);
  if (outcomes.some(({ result }) => result === 'refused')) return Exit.badUsage;
  if (waiting.length > 0) return Exit.waiting;
  const isSettled = outcomes.every(
    ({ result, status }) => result === 'set_apart' || /^(?:done|undone|rejected)$/.test(status ?? ''),
  );
  return isSettled ? Exit.complete : Exit.incomplete;
}
