import { type Choice, decide } from '../client/control/decide.ts';
import type { PendingCommand } from '../client/control/execution.ts';
import { pendingActions, viewAction } from '../client/inspect/actions.ts';
import type { Session } from '../client/session.ts';
import type { ActionView } from '../contracts/actions.ts';
import { UsageError } from '../contracts/errors.ts';
import { expandHome } from '../contracts/home.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { renderAction } from '../terminal/action.ts';
import { manifestOf } from './command.ts';
import { ask, discardTypeAhead, isInteractive, say, terminalStyleOf } from './output.ts';

export interface PromptFlags extends Pick<Choice, 'sign'> {
  /** The action that the command itself has decided. */
  decided?: string;
}

/** Puts a run's waiting actions to the person at a terminal. Silence never approves. */
export class DecisionPrompt {
  /** An action that this person has signed may go on waiting for others. */
  private readonly answered = new Set<string>();
  private keyFile: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly manifest: Manifest,
    { sign, decided }: PromptFlags,
  ) {
    this.keyFile = sign;
    if (decided) this.answered.add(`${manifest.run} ${decided}`);
  }

  /** Shows the first action that waits, and sends the decision. */
  async next(): Promise<PendingCommand | undefined> {
    const { session, answered } = this;
    const waiting = isInteractive() ? await pendingActions(session, this.manifest) : [];
    const pending = waiting.find(({ run, id }) => !answered.has(`${run} ${id}`));
    if (!pending) return undefined;
    const owner = await manifestOf(session, pending.run);
    const choice = await askWhat(await viewAction(session, owner, pending.id), owner);
    if (!choice) return undefined;
    answered.add(`${pending.run} ${pending.id}`);
    return owner.approvers ? this.decideSigned(owner, choice) : decide(session, owner, choice);
  }

  /** Asks for a key until one counts, or none is given. */
  private async decideSigned(owner: Manifest, choice: Choice): Promise<PendingCommand | undefined> {
    for (;;) {
      this.keyFile ||= expandHome((await ask('Sign with which SSH key file? ')) ?? '');
      if (!this.keyFile) return undefined;
      try {
        return await decide(this.session, owner, { ...choice, sign: this.keyFile });
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        say(`${error.message} Name another key, or press Enter to leave it for later.`);
        this.keyFile = undefined;
      }
    }
  }
}

async function askWhat(view: ActionView, { models }: Manifest): Promise<Choice | undefined> {
  const show = (diffs: 'none' | 'notable' | 'all') =>
    process.stderr.write(`\n${renderAction(view, terminalStyleOf(process.stderr), diffs)}\n`);
  const choice = { action: view.id, digest: view.digest };
  const choices = [
    'approve',
    'reject',
    ...(models ? ['revise'] : []),
    ...(view.files.length > 0 ? ['diff', 'all'] : []),
    'later',
  ];

  await discardTypeAhead();
  // The diff waits to be asked for, or it would push the warnings off the screen.
  show('none');
  if (view.files.length > 0) say('"diff" shows the changes that need reading, and "all" every one.');
  for (;;) {
    const answer = (await ask(`${choices.join(', ')}? `))?.toLowerCase();
    const [chosen, ...others] = choices.filter((word) => answer && word.startsWith(answer));
    if (answer === undefined || chosen === 'later') return undefined;
    if (!chosen || others.length > 0) {
      say(chosen ? `That could be ${[chosen, ...others].join(' or ')}.` : 'Type one of these words, or its start.');
      continue;
    }
    if (chosen === 'diff' || chosen === 'all') show(chosen === 'all' ? 'all' : 'notable');
    if (chosen === 'approve' || chosen === 'reject') return { ...choice, decision: chosen };
    const note = chosen === 'revise' && (await ask('What should change? '));
    if (note) return { ...choice, decision: 'revise', note };
  }
}
