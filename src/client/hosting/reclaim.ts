// Holding a run's lock proves that its last host is gone, so there is no need to wait for that host's work to time out.
// Whatever fails here times out by itself.

import { ApplicationFailure, type WorkflowExecutionDescription } from '@temporalio/client';
import { HOST_LOST } from '../../contracts/protocol/messages.ts';
import type { Temporal } from '../../runtime/temporal/connect.ts';

const STARTED = 2;
const RESET_STICKY_TASK_QUEUE = 13;

/** Otherwise the run's next task is offered to the dead host, and waits there until it times out. */
export async function forgetLastHost({ client, namespace }: Temporal, workflowId: string): Promise<void> {
  await client.workflowService.resetStickyTaskQueue({ namespace, execution: { workflowId } }).catch(() => {});
}

export async function reclaim(temporal: Temporal, workflowId: string): Promise<void> {
  const { client } = temporal;
  const described = await client.workflow.getHandle(workflowId).describe();
  const { raw, runId } = described;
  const orphans = (raw.pendingActivities ?? []).filter(
    (activity) => activity.lastStartedTime || activity.state === STARTED,
  );
  const lost = ApplicationFailure.nonRetryable('Its host is gone.', HOST_LOST);
  await Promise.allSettled([
    ...orphans.map(({ activityId }) => client.activity.fail({ workflowId, runId, activityId: activityId ?? '' }, lost)),
    raw.pendingWorkflowTask?.state === STARTED && temporal.embedded && failWorkflowTask(temporal, described),
  ]);
}

/**
 * A workflow task can be failed only by its token, which died with the host. Its format is the server's own and may change,
 * so it is made up only for the embedded server, and a test holds it.
 */
async function failWorkflowTask({ client, namespace }: Temporal, { workflowId, runId }: WorkflowExecutionDescription) {
  const service = client.workflowService;
  const [{ namespaceInfo }, { history }] = await Promise.all([
    service.describeNamespace({ namespace }),
    service.getWorkflowExecutionHistoryReverse({ namespace, execution: { workflowId, runId }, maximumPageSize: 20 }),
  ]);
  const scheduled = history?.events?.find((event) => event.workflowTaskScheduledEventAttributes);
  const attempt = scheduled?.workflowTaskScheduledEventAttributes?.attempt ?? 1;
  const taskToken = protobufOf([namespaceInfo?.id ?? '', workflowId, runId, Number(scheduled?.eventId ?? 0), attempt]);
  await service.respondWorkflowTaskFailed({ namespace, taskToken, cause: RESET_STICKY_TASK_QUEUE });
}

/** A message with these as its fields 1, 2 and so on. */
function protobufOf(fields: (string | number)[]): Uint8Array {
  const varint = (value: number): number[] => (value < 128 ? [value] : [(value % 128) + 128, ...varint(value >>> 7)]);
  return Uint8Array.from(
    fields.flatMap((value, index) =>
      typeof value === 'number'
        ? [8 * (index + 1), ...varint(value)]
        : [8 * (index + 1) + 2, ...varint(Buffer.byteLength(value)), ...Buffer.from(value)],
    ),
  );
}
