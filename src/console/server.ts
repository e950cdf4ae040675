import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { Session } from '../client/session.ts';
import { hasCode, messageOf, UsageError } from '../contracts/errors.ts';
import { guard, headers } from './guard.ts';
import { actionRoutes } from './routes/actions.ts';
import { coverageRoutes } from './routes/coverage.ts';
import { findingRoutes } from './routes/findings.ts';
import { launchRoutes } from './routes/launch.ts';
import { outcomeRoutes } from './routes/outcomes.ts';
import { pageRoutes } from './routes/page.ts';
import { runRoutes } from './routes/runs.ts';
import { scheduleRoutes } from './routes/schedules.ts';
import { Viewers } from './viewers.ts';

interface RunningConsole {
  /** With the token. */
  address: string;
  close(): Promise<void>;
}

/** Port 0 is any that is free. */
export async function startConsole(session: Session, port: number): Promise<RunningConsole> {
  const token = randomBytes(24).toString('base64url');
  const server = createServer(getRequestListener(createApp(session, token).fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    if (!hasCode(error, 'EADDRINUSE', 'EACCES')) throw error;
    throw new UsageError(`Port ${port} is taken, or not yours to use. Choose another --port, or leave it out.`);
  });
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

function createApp(session: Session, token: string): Hono {
  const viewers = new Viewers(session);
  return new Hono()
    .use(headers, guard(token))
    .route('/', pageRoutes(token))
    .route('/api', launchRoutes(session))
    .route('/api', runRoutes(session, viewers))
    .route('/api', findingRoutes(viewers))
    .route('/api', coverageRoutes(viewers))
    .route('/api', outcomeRoutes(viewers))
    .route('/api', actionRoutes(session, viewers))
    .route('/api', scheduleRoutes(session))
    .notFound((context) => context.json({ error: 'There is nothing at this address.' }, 404))
    .onError((error, context) => context.json({ error: messageOf(error) }, statusOf(error)));
}

function statusOf(error: Error) {
  if (error instanceof HTTPException) return error.status;
  return error instanceof UsageError ? 400 : 500;
}
