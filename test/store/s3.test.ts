// What a server or the settings can get wrong. The store's own behaviour is tested against a real server, in test/long.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { UsageError } from '../../src/contracts/errors.ts';
import { openStore } from '../../src/store/open.ts';
import { RetryingStore } from '../../src/store/retrying.ts';
import { tempFolder } from '../support/repository.ts';
import { awsEnv } from '../support/s3.ts';

afterEach(() => vi.unstubAllEnvs());

function useEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

/** `answer` gives a status, and S3's name for the error. */
async function useServer(answer) {
  const server = createServer(async (request, response) => {
    const [status, code] = answer(request.url, await text(request));
    response.writeHead(status).end(code && `<Error><Code>${code}</Code><Message>${code}</Message></Error>`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  useEnv(awsEnv(endpoint));
  return endpoint;
}

test('a missing region or missing credentials are refused when the store is opened', async () => {
  const endpoint = await useServer(() => [200]);
  useEnv({ AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined });
  await expect(openStore('s3://muster')).rejects.toThrow(/without credentials.*AWS_PROFILE/);

  // An endpoint in a variable would bring a default region with it.
  const folder = tempFolder({ config: `[default]\nendpoint_url = ${endpoint}\n` });
  useEnv({ AWS_CONFIG_FILE: join(folder, 'config'), AWS_REGION: undefined });
  useEnv({ AWS_ENDPOINT_URL: undefined, AWS_ENDPOINT_URL_S3: undefined });
  const refusal = await openStore('s3://muster').catch((error) => error);
  expect(refusal).toBeInstanceOf(UsageError);
  expect(refusal.message).toMatch(/without a region.*Set AWS_REGION/);
});

test.each([
  ['ignores', [200]],
  ['does not implement', [501, 'NotImplemented']],
])('a server that %s conditional puts is refused, and not waited for', async (fault, answer) => {
  await useServer(() => answer);
  const store = new RetryingStore(await openStore('s3://muster'), (line) => expect.unreachable(line));

  await expect(store.create('key', 'value')).rejects.toThrow(`${fault} If-None-Match`);
});

test.each([
  [503, 'ServiceUnavailable'],
  [400, 'RequestTimeout'],
])('a host waits out %i %s for longer than the SDK retries', async (...answer) => {
  let failures = 4;
  await useServer(() => (failures-- > 0 ? answer : [200]));
  const said = [];

  await new RetryingStore(await openStore('s3://muster'), (line) => said.push(line)).put('key', 'value');

  expect(said).toEqual([expect.stringContaining('is failing (Cannot reach'), expect.stringContaining('works again')]);
});

test('a key is written at most once a second, as R2 demands, and ends with its latest value', async () => {
  const lastMs = new Map();
  const seen = [];
  await useServer((url, body) => {
    const isTooSoon = performance.now() - (lastMs.get(url) ?? -Infinity) < 1000;
    lastMs.set(url, performance.now());
    seen.push(isTooSoon ? 'refused' : body);
    return isTooSoon ? [429, 'TooManyRequests'] : [200];
  });
  const store = await openStore('s3://muster');

  await store.put('progress', '1');
  const rewrites = ['2', '3', '4'].map((value) => store.put('progress', value));
  await Promise.all([...rewrites, store.put('artifact', 'same'), store.put('artifact', 'same')]);

  expect(seen.sort()).toEqual(['1', '4', 'same']);
});

test('a key that another process has just written is waited for, even by a command that waits out no outage', async () => {
  let refusals = 1;
  vi.stubEnv('AWS_MAX_ATTEMPTS', '1');
  await useServer(() => (refusals-- > 0 ? [429, 'TooManyRequests'] : [412, 'PreconditionFailed']));

  expect(await (await openStore('s3://muster')).create('key', 'value')).toBe(false);
});
