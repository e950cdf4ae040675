import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Observer } from '../../activities/observer.ts';
import type { Config } from '../../contracts/config.ts';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { openStore } from '../../store/open.ts';
import { RetryingStore } from '../../store/retrying.ts';
import { fleetQueue } from '../queues.ts';
import { connectTemporal, usesCluster } from '../temporal/connect.ts';
import { answers, listen, serveHealth } from './health.ts';
import { createLog, type Log, logObserver } from './log.ts';
import { metricsObserver } from './metrics.ts';
import { type FleetSettings, fleetSettings } from './settings.ts';

/** Serves every run that shares the store, on an outside Temporal server, until `signal` trips. `beside` lasts as long. */
export async function serveFleet(
  config: Config,
  signal: AbortSignal,
  write: (line: string) => void,
  beside?: () => Promise<void>,
): Promise<void> {
  if (!usesCluster(process.env)) {
    throw new UsageError(
      'A standalone worker serves an outside Temporal server: set TEMPORAL_ADDRESS. ' +
        'With the embedded server none is needed, since each command hosts its own run.',
    );
  }
  const settings = fleetSettings(process.env, process.stderr.isTTY);
  const log = createLog(settings.logFormat, write);
  const warn = (line: string) => log('warn', line);
  const plainStore = await openStore(config.store);
  // Without patience, so that a store which is set up wrongly is reported at once.
  const taskQueue = await fleetQueue(plainStore);
  const graceOver = new AbortController();
  const store = new RetryingStore(plainStore, warn, graceOver.signal);

  const closers: (() => unknown)[] = [];
  try {
    const temporal = await connectTemporal(config, { notify: warn });
    closers.push(temporal.close);
    const observers = await startObservers(settings, log, closers);
    const problems = async () => [
      ...(signal.aborted ? ['The worker is stopping.'] : []),
      ...(store.isFailing ? ['The store is failing.'] : []),
      ...((await answers(temporal)) ? [] : ['Temporal does not answer.']),
    ];
    const health = settings.health && (await serveHealth(settings.health, problems));
    closers.push(() => health?.close().closeAllConnections());

    const { startWorker } = await import('../worker.ts');
    const { slots, graceMs } = settings;
    const fleet = { slots, graceMs, observers };
    const worker = await startWorker({ config, store, temporal, taskQueue, spends: true, fleet });
    const { address } = temporal.connectionOptions;
    log('info', `Serving the task queue ${taskQueue} at ${address}, with the store ${store.location}.`, { slots });

    const besides = beside?.().catch((error) => log('error', `Schedules no longer fire: ${messageOf(error)}`));
    await Promise.race([signal.aborted || once(signal, 'abort'), worker.stopped]);
    log('info', 'Stopping. Calls in flight may finish, and no other is sent.', { graceMs });
    setTimeout(() => graceOver.abort(), graceMs).unref();
    await Promise.all([worker.stop(), signal.aborted && besides]);
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

async function startObservers(settings: FleetSettings, log: Log, closers: (() => unknown)[]): Promise<Observer[]> {
  const { metrics } = settings;
  // The SDK binds this port itself, and would not say which setting to change.
  if (metrics) await once((await listen(createServer(), metrics, 'MUSTER_METRICS_ADDRESS')).close(), 'close');
  const [{ logTo }, { Runtime }] = await Promise.all([import('../worker.ts'), import('@temporalio/worker')]);
  logTo(
    'WARN',
    ({ level, message, meta = {} }) => {
      const error = meta.error === undefined ? undefined : messageOf(meta.error);
      log(level === 'ERROR' ? 'error' : 'warn', message, { run: meta.workflowId, activity: meta.activityType, error });
    },
    metrics && `${metrics.host}:${metrics.port}`,
  );
  const tracing = settings.traces ? (await import('./traces.ts')).startTracing() : undefined;
  closers.push(() => tracing?.close().catch((error) => log('warn', `Spans were lost: ${messageOf(error)}`)));
  return [
    logObserver(log),
    ...(metrics ? [metricsObserver(Runtime.instance().metricMeter)] : []),
    ...(tracing ? [tracing.observer] : []),
  ];
}
