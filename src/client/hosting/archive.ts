import proto from '@temporalio/proto';
import { messageOf } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { membersOf } from '../../store/members.ts';
import { readState, runKey } from '../../store/runs.ts';
import { getJson, unlessDamaged } from '../../store/store.ts';
import type { Session } from '../session.ts';

const { History } = proto.temporal.api.history.v1;

/** Archives the run's history, unless that has been done since its state last changed. A failure is only reported. */
export async function keepArchived(session: Session, manifest: Manifest): Promise<void> {
  const { store } = session;
  const key = runKey(manifest.run, 'archived.json');
  for (const member of await membersOf(store, manifest)) await keepArchived(session, member);
  try {
    const { revision } = await readState(store, manifest);
    if ((manifest.parent && revision === 0) || (await unlessDamaged(getJson<number>(store, key))) === revision) return;
    await archiveHistories(session, manifest);
    await store.put(key, JSON.stringify(revision));
  } catch (error) {
    session.notify(`The run's history could not be archived: ${messageOf(error)}`);
  }
}

/**
 * Copies the history of each execution in the current chain to the store, since a server forgets them. They are
 * named by start time and execution id, and kept as protobuf, which is what the server's own format promises to keep.
 */
export async function archiveHistories(session: Session, manifest: Manifest): Promise<void> {
  const { client } = await session.temporal();
  const folder = runKey(manifest.run, 'histories');
  const names = await session.store.list(folder);
  let { runId } = await client.workflow.getHandle(manifest.run).describe();
  const fetched = new Map<string, Uint8Array>();
  for (;;) {
    const history = await client.workflow.getHandle(manifest.run, runId).fetchHistory();
    const [first] = history.events ?? [];
    const startedMs = Number(first?.eventTime?.seconds) * 1000 + Math.floor(Number(first?.eventTime?.nanos) / 1e6);
    fetched.set(`${folder}/${startedMs}-${runId}.pb`, History.encode(history).finish());
    const earlier = first?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
    // If this one had been archived before, the ones before it had closed by then.
    if (!earlier || names.some((name) => name.includes(runId))) break;
    runId = earlier;
  }
  // Oldest first, so that a crash leaves no gap behind one that is there.
  for (const [key, bytes] of [...fetched].reverse()) await session.store.put(key, bytes);
}
