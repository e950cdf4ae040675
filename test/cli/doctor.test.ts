import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderCheckup } from '../../src/terminal/checkup.ts';
import { call, useMuster } from '../support/muster.ts';
import { musterOn } from '../support/on-provider.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const KEY = 'sk-only-for-this-test';
const REPLIES = {
  good: call('echo', { word: 'ready' }),
  chatty: { text: 'Ready!' },
  absent: { status: 404, body: { error: { code: 'model_not_found', message: 'No such model' } } },
};

test('doctor tries each part and each model once, and says where each setting came from', async () => {
  const { muster, model, env } = await setUp(({ model }) => REPLIES[model], { OPENAI_API_KEY: KEY, MUSTER_MODEL: '' });
  writeFiles(env.MUSTER_HOME, { 'config.yaml': 'models: { default: good, verify: [chatty, absent] }' });

  const { code, json, stdout } = await muster('doctor', '--json');

  expect(code).toBe(2);
  expect(json.checks).toMatchObject([
    { name: 'Temporal', status: 'ok' },
    { name: 'git', status: 'ok' },
    { name: 'store', status: 'ok' },
    { name: 'sandbox', status: expect.stringMatching(/ok|warning/) },
    { status: 'ok', detail: expect.stringMatching(/^good .* for explore, edit, plan/) },
    { status: 'failed', detail: expect.stringMatching(/^chatty .*toolMode: json/s) },
    { status: 'failed', detail: expect.stringMatching(/^absent .*verify \(fallback\).*No such model/s) },
  ]);
  expect(model.requests.filter((request) => request.model === 'good')).toHaveLength(1);
  expect(stdout).not.toContain(KEY);
  const page = renderCheckup(json, { color: false, width: 100 });
  expect(page).toMatch(/providers\.env\.key +set +OPENAI_API_KEY/);
  expect(page).toMatch(/models\.verify +chatty, absent +\S+config\.yaml/);
});

test('a broken part does not hide the others', async () => {
  const file = join(tempFolder({ file: '' }), 'file');
  const broken = { MUSTER_HOME: tempFolder(), MUSTER_STORE: file, MUSTER_TEMPORAL_BIN: file, PATH: tempFolder() };
  const { muster } = await setUp(undefined, broken);

  const { code, stdout } = await muster('doctor');

  expect(code).toBe(2);
  expect(stdout).toMatch(/failed +Temporal +MUSTER_TEMPORAL_BIN names/);
  expect(stdout).toMatch(/failed +git +Muster needs git/);
  expect(stdout).toMatch(/failed +store .*cannot\s+be\s+used/s);
  expect(stdout).toMatch(/warning +model +None/);
});

test("doctor's call is as large as an agent's, so it meets a rate limit that a tiny one would pass", async () => {
  const echo = () => call('echo', { word: 'ready' });
  const modelCheck = async (tokensPerMinute) => {
    const { muster } = await musterOn(setUp, 'responses', echo, { tokensPerMinute });
    return (await muster('doctor', '--json')).json.checks.find(({ name }) => name === 'model');
  };

  expect(await modelCheck(10_000)).toMatchObject({
    status: 'failed',
    detail: expect.stringContaining('contextTokens'),
  });
  expect(await modelCheck(30_000)).toMatchObject({ status: 'ok', detail: expect.stringContaining('lowers the cap') });
});
