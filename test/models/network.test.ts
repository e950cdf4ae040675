import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createModels } from '../../src/models/client.ts';
import { routeModels } from '../../src/models/routing.ts';
import { against, clientOf, configOf, failureOf, fine, folder, listen, never, request, serve } from './helpers.ts';

/** Whatever host it is asked for, it connects to one port on loopback. */
async function proxyTo(port) {
  const asked = [];
  const server = createServer().on('connect', ({ url, headers }, client) => {
    asked.push([url, headers['proxy-authorization']]);
    const upstream = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    client.pipe(upstream).pipe(client);
    for (const socket of [client, upstream]) {
      socket.on('error', () => socket.destroy());
      onTestFinished(() => void socket.destroy());
    }
  });
  return { address: `127.0.0.1:${await listen(server)}`, asked };
}

async function privateServer() {
  const cwd = await folder();
  const make =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out ca.pem -subj /CN=t';
  execFileSync('openssl', [...make.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1,DNS:models.test'], {
    cwd,
    stdio: 'pipe',
  });
  const [key, cert] = ['key.pem', 'ca.pem'].map((name) => readFileSync(join(cwd, name)));
  const port = await listen(createTlsServer({ key, cert }, (_, response) => fine(response)));
  return { port, caFile: join(cwd, 'ca.pem') };
}

const textFrom = async (url, settings = {}, env = {}) =>
  (await (await clientOf(url, { contextTokens: 8192, ...settings }, env)).call()).message.text;

test('a private authority is trusted only when named', async () => {
  const { port, caFile } = await privateServer();
  const url = `https://127.0.0.1:${port}/v1`;
  expect(await textFrom(url, { caFile })).toBe('Fine.');
  for (const settings of [{}, { caFile: 'missing.pem' }, { caFile: 'config.yaml' }]) {
    const message = expect.stringContaining('caFile');
    expect(await failureOf(textFrom(url, settings))).toMatchObject({ kind: 'misconfigured', billed: false, message });
  }
});

test('HTTPS_PROXY carries calls, with its password and a private authority', async () => {
  const { port, caFile } = await privateServer();
  const { address, asked } = await proxyTo(port);
  expect(await textFrom('https://models.test/v1', { caFile }, { HTTPS_PROXY: `me:pw@${address}` })).toBe('Fine.');
  expect(asked).toEqual([['models.test:443', `Basic ${btoa('me:pw')}`]]);
});

test('loopback goes through a proxy only if the provider names one', async () => {
  const { url } = await serve(fine);
  const { address, asked } = await proxyTo(new URL(url).port);
  await textFrom(url, {}, { HTTP_PROXY: address, HTTPS_PROXY: address });
  expect(asked).toHaveLength(0);
  await textFrom(url, { proxy: `http://${address}` });
  expect(asked).toHaveLength(1);
});

test('NO_PROXY and `proxy: false` go direct', async () => {
  const { port } = new URL((await serve(fine)).url);
  const { address, asked } = await proxyTo(port);
  // This name of the same server is not one that counts as loopback.
  const url = `http://[::ffff:7f00:1]:${port}/v1`;
  await Promise.allSettled([
    textFrom(url, {}, { http_proxy: address, NO_PROXY: 'example.test,[::ffff:7f00:1]' }),
    textFrom(url, { proxy: false }, { http_proxy: address }),
  ]);
  expect(asked).toHaveLength(0);
  await textFrom(url, {}, { http_proxy: address, NO_PROXY: 'example.test' });
  expect(asked).toHaveLength(1);
});

test("the key, the headers and Azure's api-version are sent", async () => {
  const { url, seen } = await serve(fine);
  const settings = { keyEnv: 'KEY', headers: { 'api-key': `\${TOKEN}`, 'X-Team': 7 } };
  await textFrom(`${url}/?api-version=2024-10-21`, settings, { KEY: 'k1\r\n', TOKEN: 't1' });
  expect(seen[0].path).toBe('/v1/chat/completions?api-version=2024-10-21');
  expect(seen[0].headers).toMatchObject({ authorization: 'Bearer k1', 'api-key': 't1', 'x-team': '7' });
});

test("nothing of OpenAI's in the environment reaches another provider", async () => {
  const env = { OPENAI_API_KEY: 'private', OPENAI_ORG_ID: 'private', OPENAI_CUSTOM_HEADERS: 'x-extra: private' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { call, seen } = await against(fine, {}, env);
  await call();
  expect(seen[0].headers).not.toHaveProperty('authorization');
  expect(JSON.stringify(seen[0].headers)).not.toContain('private');
});

test.each([
  [{ keyEnv: 'KEY' }, { KEY: '' }, 'KEY is not set'],
  [{ keyEnv: 'KEY' }, { KEY: 'sk-…' }, 'KEY holds a character'],
  [{ headers: { 'x-token': `\${TOKEN}` } }, {}, 'TOKEN is not set'],
  [{ headers: { 'x team': 'a' } }, {}, '"x team"'],
])('%j with %j makes no call', async (settings, env, said) => {
  const { call, seen } = await against(fine, settings, env);
  const message = expect.stringContaining(said);
  expect(await failureOf(call())).toMatchObject({ kind: 'misconfigured', billed: false, message });
  expect(seen).toHaveLength(0);
});

test("a resumed run uses this host's OPENAI_BASE_URL, or else the pinned one", async () => {
  const [first, moved] = [await serve(fine), await serve(fine)];
  const [model] = (await routeModels(await configOf(undefined, { OPENAI_BASE_URL: first.url }), { flag: 'm' })).plan;
  const resume = async (env, pinned = model) =>
    (await createModels(await configOf(undefined, env)).admit(pinned, request, { least: 9, most: 9 }, never)).call();

  await resume({ OPENAI_API_KEY: 'k' });
  await resume({ OPENAI_BASE_URL: moved.url });
  expect([first.seen.length, moved.seen.length]).toEqual([1, 1]);

  const { kind, message } = await failureOf(resume({ OPENAI_BASE_URL: moved.url }, { ...model, provider: 'gone' }));
  expect([kind, message]).toEqual(['misconfigured', expect.stringMatching(/"gone".*config\.yaml/)]);
});
