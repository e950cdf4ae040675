import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { ActivityNotFoundError } from '@temporalio/client';
import { messageOf, UsageError } from '../contracts/errors.ts';
import { BAD_INPUT, HOST_LOST, PERMANENT } from '../contracts/protocol/messages.ts';
import { HOST_QUEUE_PREFIX, type RunRef } from '../contracts/protocol/run-state.ts';
import { FencedError } from '../store/journal.ts';
import { OutageError } from '../store/retrying.ts';
import { DamagedError } from '../store/store.ts';
import { AttemptLost } from '../workspace/joinable.ts';
import type { Activity } from './define.ts';
import type { OpenRuns } from './open-runs.ts';

/**
 * Each heartbeat is a write on the server, and hundreds of agents may be at work. A fleet's worker hears of a
 * cancellation in the answer to one, while a host is told by the workflow itself.
 */
const HEARTBEAT_MS = { fleet: 4000, host: 10_000 };

/** Makes a Temporal activity of a function: it heartbeats, can be cancelled, and fails in the classes that workflows know. */
export function adapt(runs: OpenRuns, work: Activity) {
  return (input: RunRef, ...rest: never[]) =>
    runs.track(input, async (controller) => {
      const context = Context.current();
      const { signal } = controller;
      setMaxListeners(0, signal);
      context.cancelled.catch((error) => controller.abort(isGivenUp(error) ? new AttemptLost() : undefined));
      const heartbeat = beat(context, controller);
      try {
        return await work(
          { ...(await runs.get(input)), signal, isOvertaken: () => isOvertaken(context) },
          input as never,
          ...rest,
        );
      } catch (error) {
        throw classify(error, signal);
      } finally {
        clearInterval(heartbeat);
      }
    });
}

/** A process that was frozen, or a laptop that slept, knows by its own clock that its attempt has been given up. */
function beat(context: Context, controller: AbortController): NodeJS.Timeout {
  let lastMs = Date.now();
  return setInterval(() => {
    if (Date.now() - lastMs > (context.info.heartbeatTimeoutMs ?? Infinity)) controller.abort(new AttemptLost());
    lastMs = Date.now();
    context.heartbeat();
  }, HEARTBEAT_MS[workerOf(context)]);
}

/** A host need not ask: a later attempt would come to the same process, and join this one. */
async function isOvertaken(context: Context): Promise<boolean> {
  if (workerOf(context) === 'host') return false;
  return context.client.activity.heartbeat(context.info.taskToken).then(
    () => false,
    (error) => error instanceof ActivityNotFoundError,
  );
}

function workerOf({ info }: Context): 'host' | 'fleet' {
  return info.taskQueue.startsWith(HOST_QUEUE_PREFIX) ? 'host' : 'fleet';
}

/** The server no longer waits for this attempt, though nobody has asked for its work to stop. */
function isGivenUp(cancellation: unknown): boolean {
  return ['TIMED_OUT', 'NOT_FOUND'].includes(messageOf(cancellation));
}

export function hostLost(message: string): ApplicationFailure {
  return ApplicationFailure.create({ type: HOST_LOST, message, category: 'BENIGN' });
}

function classify(error: unknown, signal: AbortSignal): unknown {
  if (signal.aborted) return hostLost('The attempt was stopped.');
  if (error instanceof FencedError || error instanceof OutageError) return hostLost(error.message);
  if (error instanceof UsageError) return ApplicationFailure.nonRetryable(error.message, BAD_INPUT);
  return error instanceof DamagedError ? ApplicationFailure.nonRetryable(error.message, PERMANENT) : error;
}
