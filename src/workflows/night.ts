import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { Firing } from '../contracts/schedule.ts';

/** The activity records its own failures, so only a lost worker makes it go again. It then joins the run that it began. */
const { runNight } = proxyActivities<{ runNight(firing: Firing): Promise<void> }>({
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '30 seconds',
  retry: { maximumInterval: '10 seconds' },
});

/** What a Temporal Schedule starts. It lasts until its run comes to rest, and the schedule starts no other meanwhile. */
export function night(name: string): Promise<void> {
  const { workflowId, startTime } = workflowInfo();
  // A schedule ends each workflow's id with the time for which it was due.
  const due = /\d{4}-\d\d-\d\dT[\d:]+Z$/.exec(workflowId)?.[0];
  return runNight({ name, at: new Date(due ?? startTime).toISOString() });
}
