import { Context } from '@temporalio/activity';
import { Worker } from '@temporalio/worker';
import type { Firing } from '../contracts/schedule.ts';
import type { Temporal } from './temporal/connect.ts';
import { connectWorker } from './temporal/worker-connection.ts';
import { keepRunning, NEVER_CUT_OFF, type RunningWorker, workflowBundle } from './worker.ts';

const HEARTBEAT_MS = 10_000;

/** Serves the workflows that a home's schedules start. The runs that they launch have workers of their own. */
export async function startScheduleWorker(
  { connectionOptions, namespace }: Temporal,
  taskQueue: string,
  fire: (firing: Firing, signal: AbortSignal) => Promise<void>,
): Promise<RunningWorker> {
  async function runNight(firing: Firing): Promise<void> {
    const context = Context.current();
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    await fire(firing, context.cancellationSignal).finally(() => clearInterval(heartbeat));
  }
  const connection = await connectWorker(connectionOptions);
  const options = { connection, namespace, taskQueue, workflowBundle, activities: { runNight }, maxCachedWorkflows: 0 };
  return keepRunning(await Worker.create({ ...options, ...NEVER_CUT_OFF }), () => connection.close());
}
