import { UsageError } from '../../contracts/errors.ts';
import { MAX_CONCURRENCY } from '../../contracts/protocol/run-state.ts';

const DEFAULT_SLOTS = 200;
/** Within the 30 s that Kubernetes and ECS allow by default. */
const DEFAULT_GRACE_SECONDS = 25;
const MAX_GRACE_SECONDS = 3600;

export interface Address {
  host: string;
  port: number;
}

export interface FleetSettings {
  /** How many activities, nearly all of them agents, this worker runs at once. */
  slots: number;
  graceMs: number;
  logFormat: 'json' | 'text';
  health?: Address;
  metrics?: Address;
  traces: boolean;
}

export function fleetSettings(env: NodeJS.ProcessEnv, isTerminal: boolean): FleetSettings {
  const logFormat = env.MUSTER_LOG_FORMAT || (isTerminal ? 'text' : 'json');
  if (logFormat !== 'json' && logFormat !== 'text') throw new UsageError('Set MUSTER_LOG_FORMAT to json or text.');
  const hasCollector = Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT);
  return {
    slots: wholeNumber(env, 'MUSTER_WORKER_SLOTS', 1, MAX_CONCURRENCY) ?? DEFAULT_SLOTS,
    graceMs: 1000 * (wholeNumber(env, 'MUSTER_GRACE_SECONDS', 0, MAX_GRACE_SECONDS) ?? DEFAULT_GRACE_SECONDS),
    logFormat,
    health: address(env, 'MUSTER_HEALTH_ADDRESS'),
    metrics: address(env, 'MUSTER_METRICS_ADDRESS'),
    traces: hasCollector && env.OTEL_SDK_DISABLED !== 'true' && env.OTEL_TRACES_EXPORTER !== 'none',
  };
}

function wholeNumber(env: NodeJS.ProcessEnv, name: string, min: number, max: number): number | undefined {
  if (!env[name]?.trim()) return undefined;
  const value = Number(env[name]);
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new UsageError(`Set ${name} to a whole number from ${min} to ${max}.`);
}

/** A port alone is one on loopback: listening more widely has to be asked for. */
function address(env: NodeJS.ProcessEnv, name: string): Address | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  const [, host = '127.0.0.1', port] = /^(?:(\d+(?:\.\d+){3}|\[[\da-f:]+\]):)?(\d+)$/i.exec(text) ?? [];
  if (Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new UsageError(`Set ${name} to a port, or to an IP address and a port such as 0.0.0.0:9090.`);
}
