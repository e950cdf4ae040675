import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import type { Temporal } from '../temporal/connect.ts';
import type { Address } from './settings.ts';

const TEMPORAL_TIMEOUT_MS = 2000;

/** `/livez` answers while the process does. `/readyz` is 503, with the reasons, while the worker can do no work. */
export function serveHealth(address: Address, problems: () => Promise<string[]>): Promise<Server> {
  const server = createServer(async ({ url }, response) => {
    const path = url?.split('?')[0];
    if (path !== '/livez' && path !== '/readyz') return response.writeHead(404).end();
    const found = path === '/readyz' ? await problems() : [];
    response.writeHead(found.length > 0 ? 503 : 200, { 'content-type': 'application/json' });
    return response.end(JSON.stringify({ ok: found.length === 0, problems: found }));
  });
  return listen(server, address, 'MUSTER_HEALTH_ADDRESS');
}

export async function listen(server: Server, { host, port }: Address, variable: string): Promise<Server> {
  await once(server.listen(port, host.replace(/[[\]]/g, '')), 'listening').catch((error) => {
    throw new UsageError(`Cannot listen on ${host}:${port} (${messageOf(error)}). Change ${variable}.`);
  });
  return server;
}

export function answers({ client, namespace }: Temporal): Promise<boolean> {
  const describe = () => client.workflowService.describeNamespace({ namespace });
  return client.withDeadline(Date.now() + TEMPORAL_TIMEOUT_MS, describe).then(
    () => true,
    () => false,
  );
}
