import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../contracts/errors.ts';
import { type ScriptedReply, sendReply, usageOf } from './scripted-reply.ts';
import { SeenRequest } from './seen-request.ts';

export type { ScriptedReply } from './scripted-reply.ts';
export type { SeenFile, SeenRequest } from './seen-request.ts';

/** Picks its reply from the request, never from a counter: agents run side by side, and calls are sent again. */
export type Script = (request: SeenRequest) => ScriptedReply | Promise<ScriptedReply>;

export interface ScriptedModel {
  /** The value for OPENAI_BASE_URL. */
  url: string;
  /** In order of arrival. */
  requests: SeenRequest[];
  /** Rejects with the script's first error, so that a call that the test did not expect fails it. */
  close(): Promise<void>;
}

/** A model server on loopback that speaks Chat Completions and Responses, streamed or not. */
export async function startScriptedModel(script: Script, { port = 0 }: { port?: number } = {}): Promise<ScriptedModel> {
  const requests: SeenRequest[] = [];
  const errors: unknown[] = [];

  async function answer(
    transport: SeenRequest['transport'],
    bytes: Buffer,
    incoming: IncomingMessage,
    response: ServerResponse,
  ) {
    const gone = new AbortController();
    response.on('close', () => response.writableEnded || gone.abort());
    const request = new SeenRequest(transport, bytes, incoming.headers, gone.signal);
    requests.push(request);
    try {
      const reply = await script(request);
      if (gone.signal.aborted) return;
      request.usage = usageOf(reply, bytes.length);
      sendReply(response, request, reply);
    } catch (error) {
      // A script that waits on the signal ends by throwing.
      if (gone.signal.aborted && error instanceof Error && error.name === 'AbortError') return;
      // A script need not know of surveys: the audit goes on without one.
      if (!request.isSurvey) errors.push(error);
      // The code keeps the client from reading a meaning into the error's words.
      sendJson(response, 400, { error: { code: 'invalid_prompt', message: `The script threw: ${messageOf(error)}` } });
    }
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    const [path = ''] = (incoming.url ?? '').split('?');
    const transport = transportAt(path);
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk) => chunks.push(chunk));
    incoming.on('end', () => {
      if (transport) void answer(transport, Buffer.concat(chunks), incoming, response);
      else if (path.endsWith('/models')) sendJson(response, 200, { object: 'list', data: [{ id: 'scripted' }] });
      else sendJson(response, 404, { error: { message: `No such path: ${path}` } });
    });
  });
  await once(server.listen({ port, host: '127.0.0.1', backlog: 2048 }), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
      if (errors.length > 0) throw errors[0];
    },
  };
}

function transportAt(path: string): SeenRequest['transport'] | undefined {
  if (path.endsWith('/chat/completions')) return 'chat';
  return path.endsWith('/responses') ? 'responses' : undefined;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify(body));
}
