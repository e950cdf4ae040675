import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  proxyActivities,
  rootCause,
  sleep,
  TimeoutFailure,
} from '@temporalio/workflow';
import type { Scheduled } from '../activities/define.ts';
import type { EngineActivities } from '../activities/index.ts';
import { BAD_INPUT, HOST_LOST, PERMANENT } from '../contracts/protocol/messages.ts';
import { hostQueue, type RunState } from '../contracts/protocol/run-state.ts';

/** Every Ctrl-C and crash costs one, and none of them is the work's fault. */
const MAX_HOSTS_LOST = 100;
const MAX_FAULTS = 5;

/**
 * Temporal's own retries are off, because they count a lost host like any failure. There is no schedule-to-start or
 * schedule-to-close timeout, because a run may sit for days without a worker.
 */
export const ONE_ATTEMPT: ActivityOptions = {
  startToCloseTimeout: '7 days',
  heartbeatTimeout: '30 seconds',
  retry: { maximumAttempts: 1 },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
};

/** The engine's activities and a kind's own, each scheduled again until it succeeds or fails for good. */
export function activitiesOf<Own>(): Scheduled<EngineActivities & Own> {
  return persistent(ONE_ATTEMPT);
}

export const activities = activitiesOf<unknown>();

/** The same, for what must happen on the machine that has the user's repository and credentials. */
export function onHost<Own>(run: RunState): Scheduled<EngineActivities & Own> {
  return persistent({ ...ONE_ATTEMPT, taskQueue: hostQueue(run) });
}

/** For a caller that does its own `persist`. */
export function onceOnHost(run: RunState): Scheduled<EngineActivities> {
  return proxyActivities({ ...ONE_ATTEMPT, taskQueue: hostQueue(run) }) as Scheduled<EngineActivities>;
}

function persistent<All>(options: ActivityOptions): Scheduled<All> {
  return new Proxy(proxyActivities(options) as Scheduled<All>, {
    get:
      (once, name) =>
      (...args: unknown[]) =>
        persist(() => Object(once)[name](...args)),
  });
}

/** Repeats an attempt: at once if its host was lost, and after a growing wait if it failed. */
export async function persist<T>(attempt: (hostsLost: number) => Promise<T>): Promise<T> {
  let hostsLost = 0;
  let faults = 0;
  for (;;) {
    try {
      return await attempt(hostsLost);
    } catch (error) {
      throwIfCancelled();
      if (isHostLost(error)) {
        if (++hostsLost > MAX_HOSTS_LOST) throw error;
      } else {
        if (isPermanent(error) || ++faults >= MAX_FAULTS) throw error;
        await sleep(250 * 2 ** faults);
      }
    }
  }
}

function throwIfCancelled(): void {
  if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('The run was cancelled.');
}

function isHostLost(error: unknown): boolean {
  return (
    failureType(error) === HOST_LOST || (error instanceof ActivityFailure && error.cause instanceof TimeoutFailure)
  );
}

function isPermanent(error: unknown): boolean {
  return failureType(error) === PERMANENT || isBadInput(error) || !(error instanceof ActivityFailure);
}

export function isBadInput(error: unknown): boolean {
  return (error instanceof ApplicationFailure ? error.type : failureType(error)) === BAD_INPUT;
}

export function describeFailure(error: unknown): string {
  return (rootCause(error) ?? String(error)).slice(0, 5000);
}

function failureType(error: unknown): string | null | undefined {
  return error instanceof ActivityFailure && error.cause instanceof ApplicationFailure ? error.cause.type : undefined;
}
