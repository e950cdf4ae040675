import { decide } from '../client/control/decide.ts';
import type { PendingCommand } from '../client/control/execution.ts';
import { pendingActions, viewAction } from '../client/inspect/actions.ts';
import type { Session } from '../client/session.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { renderAction } from '../terminal/action.ts';
import { ask, discardTypeAhead, isInteractive, say, terminalStyleOf } from './output.ts';

/** On a terminal, shows the first action that waits and sends the person's decision. Silence never approves. */
export async function askForDecision(session: Session, manifest: Manifest): Promise<PendingCommand | undefined> {
  const [pending] = isInteractive() ? await pendingActions(session, manifest) : [];
  if (!pending) return undefined;
  const view = await viewAction(session, manifest, pending.id);
  const show = (diffs: 'none' | 'notable' | 'all') =>
    process.stderr.write(`\n${renderAction(view, terminalStyleOf(process.stderr), diffs)}\n`);
  const choice = { action: view.id, digest: view.digest };
  const choices = [
    'approve',
    'reject',
    ...(manifest.models ? ['revise'] : []),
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
    if (chosen === 'approve' || chosen === 'reject') return decide(session, manifest, { ...choice, decision: chosen });
    const note = chosen === 'revise' && (await ask('What should change? '));
    if (note) return decide(session, manifest, { ...choice, decision: 'revise', note });
  }
}
