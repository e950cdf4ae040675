import type { Manifest } from '../../contracts/manifest.ts';
import type { RunState } from '../../contracts/protocol/run-state.ts';
import { kindOf } from '../../kinds/kind.ts';
import { RecordReader } from '../../record/record.ts';
import { compileReport } from '../../record/report.ts';
import { readState, stateKeys, writeState } from '../../store/runs.ts';
import { DamagedError, unlessDamaged } from '../../store/store.ts';
import { jsonOf } from '../inspect/histories.ts';
import type { Session } from '../session.ts';
import { latestExecution } from './execution.ts';

/**
 * Replaces a damaged state with the last that its workflow published. Only the server's own history will do: an archived
 * one may be behind, and then would forget an action.
 */
export async function restoreState(session: Session, manifest: Manifest): Promise<void> {
  const { run, nonce } = manifest;
  if (await unlessDamaged(readState(session.store, manifest))) return;
  const latest = await latestExecution(session, manifest);
  if (latest?.memo?.nonce !== nonce)
    throw new DamagedError(
      `The state of run ${run} is damaged, and Temporal no longer has the run. Launch it again: its finished calls are reused.`,
    );
  const { client } = await session.temporal();
  const events = (await client.workflow.getHandle(run, latest.runId).fetchHistory()).events ?? [];
  const inputs = events.map(
    ({ workflowExecutionStartedEventAttributes: started, activityTaskScheduledEventAttributes: scheduled }) =>
      /^(publish|conclude)$/.test(scheduled?.activityType?.name ?? '') ? scheduled?.input : started?.input,
  );
  const state = jsonOf(inputs.findLast(Boolean)?.payloads?.[0]) as RunState;
  // Whether one that reached its end is complete is for its report to say.
  const { status } = await compileReport(kindOf(session, manifest), new RecordReader(session.store, manifest), state);
  for (const key of await stateKeys(session.store, run)) await session.store.remove(key);
  await writeState(session.store, { ...state, status });
  session.notify(`The state of run ${run} was damaged, and has been restored from Temporal's history.`);
}
