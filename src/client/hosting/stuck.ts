import type { WorkflowExecutionDescription } from '@temporalio/client';
import { UsageError } from '../../contracts/errors.ts';
import { type Manifest, workflowBundleOf } from '../../contracts/manifest.ts';
import { placeIn } from '../../contracts/protocol/place.ts';
import { latestExecution, recordSilentEnd } from '../control/execution.ts';
import type { Session } from '../session.ts';

/** Temporal tries a failing workflow task for ever, and says nothing. A person who is waiting must be told. */
export async function refuseIfStuck(
  session: Session,
  manifest: Manifest,
  latest: WorkflowExecutionDescription | undefined,
  sinceMs: number,
): Promise<void> {
  if ((latest?.raw.pendingWorkflowTask?.attempt ?? 0) < 2) return;
  const { client, namespace } = await session.temporal();
  const request = { namespace, execution: { workflowId: manifest.run }, maximumPageSize: 20 };
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse(request);
  const last = history?.events?.find(
    (event) => event.workflowTaskFailedEventAttributes || event.workflowTaskCompletedEventAttributes,
  );
  const failure = last?.workflowTaskFailedEventAttributes?.failure;
  // Only the first failure of a series is an event. One from before we came may have been fixed since.
  const isOurs = Number(last?.eventTime?.seconds) * 1000 >= sinceMs - 1000 || Date.now() - sinceMs > 30_000;
  if (!failure || !isOurs) return;
  // A promise that was left rejected has its place in the cause.
  const place = placeIn(failure.cause?.stackTrace) ?? placeIn(failure.stackTrace);
  const reason = `${place ? `${place}: ` : ''}${failure.message}`;
  // Code that is stored with the run cannot be fixed, and could not even take a cancellation.
  if (workflowBundleOf(manifest)) {
    await client.workflow.getHandle(manifest.run, latest?.runId).terminate(reason);
    const pending = { epoch: Number(latest?.memo?.epoch) };
    await recordSilentEnd(session, manifest, pending, await latestExecution(session, manifest));
  }
  throw new UsageError(`The workflow of run ${manifest.run} cannot go on: ${reason}\nFix it, and launch again.`);
}
