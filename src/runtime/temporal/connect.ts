import type { Client } from '@temporalio/client';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { useEmbedded } from './embedded.ts';
import type { ConnectionOptions } from './profile.ts';
import type { Notify, TemporalSettings } from './state.ts';

const CLUSTER_TIMEOUT_MS = 5000;
const EMBEDDED_TIMEOUT_MS = 30_000;

type Env = NodeJS.ProcessEnv;

export interface Temporal {
  client: Client;
  embedded: boolean;
  namespace: string;
  /** For `connectWorker`. */
  connectionOptions: ConnectionOptions;
  close(): Promise<void>;
}

/** Connects to the cluster that the environment names, or else to the embedded server, which it starts if need be. */
export function connectTemporal(
  settings: TemporalSettings,
  { notify, env = process.env }: { notify: Notify; env?: Env },
): Promise<Temporal> {
  return usesCluster(env) ? connectCluster(env) : connectEmbedded(settings, notify);
}

/** A temporal.toml alone does not count: it was most likely written for other work. */
export function usesCluster(env: Env): boolean {
  return clusterVariables(env).length > 0;
}

function clusterVariables(env: Env): string[] {
  const standard = /^TEMPORAL_(ADDRESS|NAMESPACE|API_KEY|PROFILE|CONFIG_FILE|TLS|TLS_\w+|GRPC_META_\w+)$/;
  return Object.keys(env).filter((name) => standard.test(name) && env[name]);
}

async function connectEmbedded(settings: TemporalSettings, notify: Notify): Promise<Temporal> {
  const use = await useEmbedded(settings, notify);
  try {
    // The server is starting by now, and does so while the SDK loads.
    const { Client, Connection } = await import('@temporalio/client');
    const connectionOptions = { address: await use.address() };
    const connection = await Connection.connect({
      ...connectionOptions,
      connectTimeout: EMBEDDED_TIMEOUT_MS,
      // Loopback is never behind the user's proxy, and a restarted server is back within a second or two.
      channelArgs: { 'grpc.enable_http_proxy': 0, 'grpc.max_reconnect_backoff_ms': 1000 },
    });
    const close = () => connection.close().finally(use.leave);
    return { client: new Client({ connection }), embedded: true, namespace: 'default', connectionOptions, close };
  } catch (error) {
    await use.leave();
    throw error;
  }
}

async function connectCluster(env: Env): Promise<Temporal> {
  const { namespace, connectionOptions } = await clusterSettings(env);
  await probe(connectionOptions, namespace).catch((error) => {
    const place = `the namespace "${namespace}" of Temporal at ${connectionOptions.address}`;
    throw new UsageError(`Cannot use ${place}: ${causeOf(error)}\n${nextStep(env)}`);
  });
  const { Client, Connection } = await import('@temporalio/client');
  const connection = Connection.lazy(connectionOptions);
  const client = new Client({ connection, namespace });
  return { client, embedded: false, namespace, connectionOptions, close: () => connection.close() };
}

/** On a connection of its own, without retries, so that a wrong address, key or namespace is reported at once. */
async function probe(options: ConnectionOptions, namespace: string): Promise<void> {
  const { Connection } = await import('@temporalio/client');
  const connection = Connection.lazy({ ...options, interceptors: [] });
  await connection
    .withDeadline(Date.now() + CLUSTER_TIMEOUT_MS, () => connection.workflowService.describeNamespace({ namespace }))
    .finally(() => connection.close());
}

async function clusterSettings(env: Env): Promise<Pick<Temporal, 'namespace' | 'connectionOptions'>> {
  const { readProfile } = await import('./profile.ts');
  try {
    return readProfile(env);
  } catch (error) {
    // Later lines quote the file, which may hold a key.
    throw new UsageError(`Cannot read Temporal's settings: ${messageOf(error).split('\n')[0]}\n${nextStep(env)}`);
  }
}

function causeOf(error: unknown): string {
  return messageOf(error)
    .replace(/^\d+ [A-Z_]+: /, '')
    .replace(/\s*Resolution note:.*/s, '');
}

function nextStep(env: Env): string {
  const names = clusterVariables(env);
  return `Check ${names.join(', ')}, or unset ${names.length > 1 ? 'them' : 'it'} to use the embedded server.`;
}
