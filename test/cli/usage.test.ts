import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { honestModel, PLAYBOOK, playbookFile, sourceFiles } from '../support/audit.ts';
import { hang, until, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';

const setUp = useMuster();

test.each([
  ['a missing path', () => ['audit', '/no/such/folder'], /does not exist/],
  ['an empty folder', () => ['audit', tempFolder()], /holds no files/],
  ['an empty scope', () => ['audit', tempFolder({ 'a.js': 'a' }), '--include', '*.py'], /1 outside --include/],
  ['an unknown flag', () => ['audit', '--playbok', 'x'], /Did you mean --playbook/],
  ['a bad number', () => ['audit', '--concurrency', '0'], /from 1 to 1,000/],
  [
    'a typo in a playbook',
    () => ['audit', '--playbook', playbookFile(PLAYBOOK.replace('severity', 'severty'))],
    /:6\b.*severity/s,
  ],
  [
    'a goal without a model',
    () => ['audit', tempFolder({ 'a.js': 'a' }), '--goal', 'Find races'],
    /--goal needs a model/,
  ],
  ['a gate without a model', () => ['audit', tempFolder({ 'a.js': 'a' }), '--fail-on', 'high'], /--no-model/],
  ['an id that is a path', () => ['audit', '--id', '../x'], /cannot be a run's id/],
  ['an unknown run', () => ['status', 'nope'], /muster list/],
  ['two formats', () => ['report', 'last', '--json', '--format', 'md'], /Leave one out/],
  ['a worker without a server', () => ['worker'], /TEMPORAL_ADDRESS/],
])('%s gets one message and exit 2', async (_, args, message) => {
  const { muster } = await setUp();
  const { code, stdout, stderr } = await muster(...args());
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('a dry run shows units and an estimate, calls no model and leaves no run', async () => {
  const { muster, model } = await setUp(honestModel);
  const { code, json } = await muster(
    'audit',
    tempRepository(sourceFiles(5)),
    '--unit-files',
    '1',
    '--dry-run',
    '--json',
  );
  expect(code).toBe(0);
  // As in the run itself, the files that a rule matches go first.
  expect(json.units.map(({ files }) => files)).toEqual([0, 3, 1, 2, 4].map((n) => [`src/f00${n}.js`]));
  expect(json.least.tokens).toBeGreaterThan(json.sourceTokens);
  expect(model.requests).toEqual([]);
  expect((await muster('list', '--json')).json).toEqual([]);
});

test('a dollar budget is refused where the price is unknown', async () => {
  const { muster } = await setUp(honestModel);
  const { code, stderr } = await muster('audit', tempRepository(sourceFiles(1)), '--budget-usd', '1');
  expect(code).toBe(2);
  expect(stderr).toContain('price of scripted is unknown');
});

test('launching with an id that exists attaches if the request is the same, and is refused otherwise', async () => {
  const { muster, model } = await setUp(honestModel);
  const args = ['audit', tempRepository(sourceFiles(2)), '--goal', 'Find evals.', '--id', 'nightly', '--json'];

  const [first, twin] = await Promise.all([muster(...args), muster(...args)]);
  const other = await muster(...args, '--include', 'src/f000.js');

  expect(first.json).toMatchObject({ run: 'nightly', status: 'complete', findings: [{ check: 'goal' }] });
  expect(twin.json).toEqual(first.json);
  expect(model.requests).toHaveLength(3);
  expect(other).toMatchObject({ code: 2, stderr: expect.stringContaining('another include') });
});

test('an id that a run of another store is using on the server is refused, and leaves no run behind', async () => {
  const holder = await setUp(hang);
  const { muster, model } = await setUp(honestModel);
  const args = ['audit', tempRepository(sourceFiles(1)), '--goal', 'Find evals.', '--id', 'taken'];
  holder.start(...args);
  await until(() => holder.model.requests.length > 0);

  expect(await muster(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('another --id') });
  expect((await muster('list', '--json')).json).toEqual([]);
  expect(model.requests).toEqual([]);
});

test.runIf(existsSync('/dev/full'))('output that cannot be written is an error', async () => {
  const { env } = await setUp();
  const args = ['-c', '"$0" dist/src/cli/main.js list --json >/dev/full', process.execPath];
  const { status, stderr } = spawnSync('sh', args, { env, encoding: 'utf8' });
  expect([status, stderr]).toEqual([3, expect.stringContaining('The output could not be written (ENOSPC')]);
});
