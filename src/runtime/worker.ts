import { join } from 'node:path';
import { IllegalStateError } from '@temporalio/common';
import {
  DefaultLogger,
  type LogEntry,
  type LogLevel,
  Runtime,
  type TelemetryOptions,
  Worker,
} from '@temporalio/worker';
import { hostLost } from '../activities/adapter.ts';
import { createActivities } from '../activities/index.ts';
import type { Observer } from '../activities/observer.ts';
import type { Dependencies } from '../activities/open-runs.ts';
import { Publisher } from '../activities/publisher.ts';
import type { Config } from '../contracts/config.ts';
import { packageRoot, version } from '../contracts/package.ts';
import type { ProgressUpdate } from '../contracts/protocol/messages.ts';
import { MAX_CONCURRENCY, type RunRef } from '../contracts/protocol/run-state.ts';
import { kinds } from '../kinds/index.ts';
import type { Models } from '../models/client.ts';
import type { Store } from '../store/store.ts';
import type { Temporal } from './temporal/connect.ts';
import { connectWorker } from './temporal/worker-connection.ts';

export const workflowBundle = { codePath: join(packageRoot, 'dist/workflows.bundle.js') };

/**
 * Temporal cuts off a workflow task after 5 s by the clock, which can abort Node. A host that was suspended meanwhile has
 * done nothing wrong, and the built-in workflows always yield. The SDK does not document the option, so a test holds it.
 */
export const NEVER_CUT_OFF = { isolateExecutionTimeout: 2 ** 32 - 1 };

interface WorkerSettings {
  config: Config;
  env?: NodeJS.ProcessEnv;
  store: Store;
  temporal: Temporal;
  taskQueue: string;
  /** False for a worker that is there only to let a run pause or be cancelled. */
  spends: boolean;
  /** A user's compiled workflow, in place of the built-in ones. */
  code?: string;
  /** Set for one worker among several, which takes only its share and may be given time to stop. */
  fleet?: { slots: number; graceMs: number; observers: Observer[] };
}

export interface RunningWorker {
  /** Settles when the worker has stopped, and rejects if it did so by itself. */
  stopped: Promise<void>;
  hasFailed(): boolean;
  /** Sends no further call, aborts those in flight once any grace is over, and waits until their journals are saved. */
  stop(): Promise<void>;
}

/** Written to directly where a line must not be lost: the runtime's own holds lines back, and a host may exit first. */
let logger: DefaultLogger | undefined;

/** Must come before the first worker. Signals are left to the caller, who has more than a worker to stop. */
export function logTo(level: LogLevel, write: (entry: LogEntry) => void, metricsAddress?: string): void {
  if (logger) return;
  logger = new DefaultLogger(level, write);
  const telemetryOptions: TelemetryOptions = {
    logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
    ...(metricsAddress && { metrics: { prometheus: { bindAddress: metricsAddress } } }),
  };
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions });
  } catch (error) {
    // A program that uses the library may have workers of its own, and a process has one runtime: theirs stands.
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

export async function startWorker(settings: WorkerSettings): Promise<RunningWorker> {
  const { config, env = process.env, store, temporal, taskQueue, spends, fleet, code } = settings;
  let models: Promise<Models> | undefined;
  const loadModels = () => {
    models ??= import('../models/client.ts').then(({ createModels }) => whileRunning(createModels(config), worker));
    return models;
  };
  const { activities, sinks, close } = registrationOf(config, {
    env,
    store,
    models: () => (spends ? loadModels() : undefined),
    observers: fleet?.observers ?? [],
  });
  const connection = await connectWorker(temporal.connectionOptions);
  const worker: Worker = await Worker.create({
    connection,
    namespace: temporal.namespace,
    taskQueue,
    buildId: `muster-${version}`,
    workflowBundle: code === undefined ? workflowBundle : { code },
    activities,
    sinks,
    // The workflow's window is the limit. A few more leave room for the run's own bookkeeping.
    maxConcurrentActivityTaskExecutions: fleet?.slots ?? MAX_CONCURRENCY + 10,
    shutdownGraceTime: fleet?.graceMs ?? 0,
    // Activities that ride on the reply to a workflow task skip the task queue. A fleet would then share no work.
    maxEagerActivityReservationsPerWorkflowTask: temporal.embedded ? MAX_CONCURRENCY : 0,
    maxHeartbeatThrottleInterval: heartbeatThrottleMs(temporal.connectionOptions.address),
    stickyQueueScheduleToStartTimeout: '2s',
    maxCachedWorkflows: 100,
    ...(code === undefined && NEVER_CUT_OFF),
  });
  return keepRunning(worker, () => Promise.all([close(), connection.close()]));
}

export function keepRunning(worker: Worker, close: () => Promise<unknown>): RunningWorker {
  const stopped = worker.run().finally(close);
  stopped.catch(() => {});
  return {
    stopped,
    hasFailed: () => worker.getState() === 'FAILED',
    stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return stopped;
    },
  };
}

/** Temporal Cloud bills each heartbeat that reaches it. Elsewhere they are free, and bring a cancellation sooner. */
export function heartbeatThrottleMs(address = ''): number {
  return /\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/i.test(address) ? 15_000 : 1000;
}

/** All that a worker needs in order to serve Muster's workflows. */
export function registrationOf(
  config: Config,
  dependencies: Pick<Dependencies, 'store' | 'env' | 'tools' | 'models' | 'observers'>,
) {
  const { home, mcpServers } = config;
  const publisher = new Publisher(dependencies.store, config, (line) => logger?.warn(line));
  const { activities, notices, close } = createActivities(
    { ...dependencies, config, home, mcpServers, kinds },
    publisher,
  );
  const muster = {
    pulse: { fn: (_: unknown, pulse: ProgressUpdate) => notices.pulse(pulse) },
    cancelled: { fn: (_: unknown, run: RunRef) => notices.cancelled(run) },
  };
  return { activities, sinks: { muster }, close: () => Promise.all([close(), publisher.settled()]) };
}

/** Once the worker is stopping, an agent ends its attempt before its next call, and another worker goes on from there. */
function whileRunning(models: Models, worker: Worker): Models {
  return {
    ...models,
    async admit(...wanted) {
      const turn = await models.admit(...wanted);
      if (worker.getState() === 'RUNNING') return turn;
      turn.end();
      throw hostLost('The worker is stopping.');
    },
  };
}
