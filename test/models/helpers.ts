import { once, setMaxListeners } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { parseJson } from '../../src/contracts/json.ts';
import { createModels } from '../../src/models/client.ts';
import { ModelFailure } from '../../src/models/failure.ts';
import { routeModels } from '../../src/models/routing.ts';
import { loadConfig } from '../../src/runtime/config.ts';
import { startScriptedModel } from '../../src/testing/scripted-model.ts';

export const never = new AbortController().signal;
setMaxListeners(0, never);

export const tool = (name) => ({
  name,
  description: `The ${name} tool.`,
  parameters: { type: 'object', properties: { path: { type: ['string', 'null'] } } },
});

export const request = {
  system: 'Audit.',
  tools: [tool('read_file'), tool('search')],
  messages: [{ role: 'user', text: 'Look.' }],
};

/** The request that follows a reply. */
export const following = (message, before = request) => ({
  ...before,
  messages: [
    ...before.messages,
    JSON.parse(JSON.stringify(message)),
    { role: 'tool', outputs: message.calls.map((_, i) => `output ${i}`) },
  ],
});

export async function folder() {
  const path = await mkdtemp(join(tmpdir(), 'muster-models-'));
  onTestFinished(() => rm(path, { recursive: true, force: true }));
  return path;
}

/** `file` is the content of config.yaml: text, bytes, or a value. */
export async function configOf(file, env = {}) {
  const home = await folder();
  const raw = typeof file === 'string' || Buffer.isBuffer(file);
  if (file !== undefined) await writeFile(join(home, 'config.yaml'), raw ? file : JSON.stringify(file));
  return loadConfig({ MUSTER_HOME: home, ...env });
}

export async function listen(server) {
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return server.address().port;
}

/** A server whose handler writes the wire format itself. It sees a request for the models only if it `lists` them. */
export async function serve(handler, { lists = false } = {}) {
  const seen = [];
  const port = await listen(
    createServer(async (incoming, response) => {
      const raw = await text(incoming);
      if (incoming.method === 'GET' && !lists) return response.writeHead(404).end();
      const call = { path: incoming.url, headers: incoming.headers, raw, body: raw && (parseJson(raw) ?? raw) };
      seen.push(call);
      handler(response, call);
    }),
  );
  return { url: `http://127.0.0.1:${port}/v1`, seen };
}

export async function scripted(script) {
  const server = await startScriptedModel(script);
  onTestFinished(() => server.close());
  return server;
}

export async function clientOf(baseUrl, settings = {}, env = {}) {
  const config = await configOf({ providers: { local: { baseUrl, ...settings } }, models: { default: 'm' } }, env);
  const [model] = (await routeModels(config, {})).explore;
  const models = createModels(config);
  const admit = (asked = request, { signal = never, name = model.name } = {}) =>
    models.admit({ ...model, name }, asked, { least: 500, most: 500 }, signal);
  const call = async (...args) => {
    const turn = await admit(...args);
    return turn.call().finally(turn.end);
  };
  return { models, model, admit, call };
}

export async function against(handler, settings, env) {
  const server = await serve(handler);
  return { ...server, ...(await clientOf(server.url, settings, env)) };
}

export async function failureOf(promise) {
  const error = await promise.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ModelFailure);
  return error;
}

export const SSE = { 'content-type': 'text/event-stream' };
export const events = (...data) => data.map((each) => `data: ${JSON.stringify(each)}\n\n`).join('');
export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });
export const calling = (...tool_calls) => delta({ tool_calls });
export const stop = delta({}, 'stop');

export const streams =
  (...data) =>
  (response) =>
    response.writeHead(200, SSE).end(`${events(...data)}data: [DONE]\n\n`);

export const answers =
  (status, body, headers = {}) =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(typeof body === 'string' ? body : JSON.stringify(body));

export const fine = streams(delta({ content: 'Fine.' }), stop);
