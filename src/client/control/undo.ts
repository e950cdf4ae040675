import { UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { signals } from '../../contracts/protocol/messages.ts';
import { hasEnded, memberName } from '../../contracts/protocol/run-state.ts';
import { membersOf, rootOf } from '../../store/members.ts';
import { readState } from '../../store/runs.ts';
import { driveRun, type Watching } from '../hosting/drive.ts';
import type { Session } from '../session.ts';
import { signalOrStart } from './execution.ts';

/** Takes back what a run that has ended did, the latest first. A campaign's runs go in the reverse of their order. */
export async function undo(session: Session, manifest: Manifest, watching: Watching = {}): Promise<void> {
  const { store } = session;
  const root = await rootOf(store, manifest);
  if (!hasEnded((await readState(store, root)).status))
    throw new UsageError(`Run ${root.run} has not ended. Let it, or \`muster cancel ${root.run}\`, and then undo it.`);
  async function takeBack(each: Manifest): Promise<void> {
    const pending = await signalOrStart(session, each, { name: signals.look, restartAs: 'undo' });
    await driveRun(session, each, { ...pending, isUndo: true }, watching);
  }

  const refusals = new Map<string, string>();
  const { members = [] } = await readState(store, root);
  let hasTried = false;
  for (const each of manifest.members ? (await membersOf(store, manifest)).reverse() : [manifest]) {
    const { actions } = await readState(store, each);
    if (watching.signal?.aborted || !actions.some(({ status }) => status === 'done' || status === 'unknown')) continue;
    const name = memberName(root.run, each.run);
    const dependent = members.find((other) => refusals.has(other.name) && other.after?.includes(name));
    if (dependent) {
      refusals.set(name, `${name} was not undone, since ${dependent.name} comes after it.`);
      continue;
    }
    hasTried = true;
    await takeBack(each);
    const refused = (await readState(store, each)).actions.findLast((action) => action.undoRefused);
    const id = `${manifest.members ? `${name}/` : ''}${refused?.id}`;
    if (refused)
      refusals.set(name, `${id} (${refused.title}) was not undone, nor was anything before it. ${refused.undoRefused}`);
  }
  if (!hasTried) return session.notify(`Run ${manifest.run} has done nothing that is left to undo.`);
  // A campaign has no actions of its own, so this only makes its report anew.
  if (root.members) await takeBack(root);
  if (refusals.size > 0) throw new UsageError([...refusals.values()].join('\n'));
}
