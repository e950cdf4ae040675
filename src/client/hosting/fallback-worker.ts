import type { WorkflowExecutionDescription } from '@temporalio/client';
import { fleetQueue } from '../../runtime/queues.ts';
import type { RunningWorker } from '../../runtime/worker.ts';
import type { Session } from '../session.ts';
import { logToHome } from './host-log.ts';

const WORKFLOW_TASKS = 1;
/** The server remembers a poller for five minutes, and a live one comes back within one. */
const GONE_MS = 75_000;
const UNTAKEN_MS = 5000;

/** Serves the fleet's task queue from this process if no worker does, so that a run never waits for nobody. */
export class FallbackWorker {
  private worker: RunningWorker | undefined;
  private hasWarned = false;

  constructor(
    private readonly session: Session,
    private readonly spends: boolean,
  ) {}

  async startIfNeeded(latest: WorkflowExecutionDescription | undefined): Promise<void> {
    if (this.worker) return;
    const taskQueue = await fleetQueue(this.session.store);
    if (await this.hasPollers(taskQueue)) this.warnIfUntaken(latest);
    else this.worker = await this.start(taskQueue);
  }

  async stop(): Promise<void> {
    await this.worker?.stop();
  }

  private async hasPollers(name: string): Promise<boolean> {
    const { client, namespace } = await this.session.temporal();
    const request = { namespace, taskQueue: { name }, taskQueueType: WORKFLOW_TASKS };
    const { pollers } = await client.workflowService.describeTaskQueue(request);
    return pollers.some(({ lastAccessTime }) => msSince(lastAccessTime) < GONE_MS);
  }

  /** A worker that has just gone still counts as there, and the wait until it does not must be explained. */
  private warnIfUntaken(latest: WorkflowExecutionDescription | undefined): void {
    if (this.hasWarned) return;
    const task = latest?.raw.pendingWorkflowTask;
    this.hasWarned = !task?.startedTime && msSince(task?.scheduledTime) > UNTAKEN_MS;
    if (this.hasWarned)
      this.session.notify('No worker has taken the run up. If none does in about a minute, this command will.');
  }

  private async start(taskQueue: string): Promise<RunningWorker> {
    const { session, spends } = this;
    const { config, store, env } = session;
    session.notify(`No worker that shares the store ${store.location} is running, so this command does the work.`);
    await logToHome(session);
    const { startWorker } = await import('../../runtime/worker.ts');
    return startWorker({ config, store, env, temporal: await session.temporal(), taskQueue, spends });
  }
}

/** Milliseconds since then. NaN if there is no time, so that every comparison with it is false. */
function msSince(time: { seconds?: unknown } | null | undefined): number {
  return Date.now() - Number(time?.seconds) * 1000;
}
