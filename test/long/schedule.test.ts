import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { stopEmbedded } from '../../src/runtime/temporal/embedded.ts';
import { honestModel, isAuditOf, playbookFile } from '../support/audit.ts';
import { campaignFile, repositoriesOf, serviceFiles } from '../support/campaign.ts';
import { hang, until, useMuster } from '../support/muster.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';
import { startWebhook } from '../support/webhook.ts';

const setUpShared = useMuster();

/** Schedules belong to a home, so each test has its own. */
async function setUp(script) {
  const webhook = await startWebhook();
  const home = tempFolder();
  onTestFinished(() => stopEmbedded(home));
  const set = await setUpShared(script, { MUSTER_HOME: home, MUSTER_WEBHOOK: webhook.address });
  const nights = async () => (await set.muster('schedule', 'list', '--json')).json[0].nights;
  return { ...set, webhook, nights };
}

/** Too large for one context, so that each file is a unit. */
function largeFiles() {
  const filler = (m) =>
    Array.from({ length: 900 }, (_, line) => `export const value${m}x${line} = "${'word '.repeat(6)}";\n`).join('');
  return Object.fromEntries(Object.entries(serviceFiles(0, 4)).map(([path, text], m) => [path, text + filler(m)]));
}

test("a night pays only for the remote's new commit, and the webhook hears only of what is new or broken", async () => {
  const { muster, start, model, webhook, nights } = await setUp(honestModel);
  const remote = tempRepository(largeFiles());
  const checkout = join(tempFolder(), 'shop');
  runGit(remote, 'clone', '--quiet', remote, checkout);
  const add = ['schedule', 'add', checkout, '--playbook', playbookFile(), '--every', '4s'];
  expect((await muster(...add)).stderr).toContain('each needs a ceiling');
  expect((await muster(...add.with(5, '--cron'), '--budget-tokens', '1m')).stderr).toContain('--cron is not valid');
  expect((await muster(...add, '--budget-tokens', '2m')).stdout).toContain('needs `muster worker`');

  const worker = start('worker');
  await until(async () => (await nights()).some(({ reason }) => reason.startsWith('Nothing new')));
  expect(webhook.messages.map(({ text }) => text)).toEqual([expect.stringContaining('1 new finding: 1 high.')]);
  const paid = model.requests.length;

  writeFiles(remote, { 'src/f2.js': largeFiles()['src/f2.js'].replace('String', 'eval') });
  commitAll(remote);
  await until(() => webhook.messages.length === 2);
  const audited = model.requests.slice(paid).filter(({ role }) => role === 'auditor');
  expect(audited.map((request) => isAuditOf(request, 'src/f2.js'))).toEqual([true]);
  const { json: report } = await muster('report', webhook.messages[1].muster.run, '--json');
  expect(report.findings.map(({ fate }) => fate).sort()).toEqual(['new', 'persisting']);
  expect(runGit(checkout, 'rev-list', '--count', '--all')).toBe('1');

  renameSync(join(remote, '.git'), join(remote, 'gone'));
  await until(() => webhook.messages.length >= 3);
  expect(webhook.messages[2].text).toMatch(/the schedule shop has failed[\s\S]*could not be cloned/);
  expect((await muster('schedule', 'pause', 'shop', '--json')).json).toMatchObject([
    { status: 'paused', hasWorker: true },
  ]);
  expect((await nights()).map(({ outcome }) => outcome)).toContain('failed');
  expect((await worker.kill('SIGTERM')).code).toBe(0);
  expect((await muster('schedule', 'remove', 'shop', '--json')).json).toEqual([]);
  const never = await muster('schedule', 'add', tempRepository({ a: 'a' }), '--no-model', '--cron', '0 2 30 2 *');
  expect(never).toMatchObject({ code: 2, stderr: expect.stringContaining('never comes') });
  expect((await muster('worker')).code).toBe(2);
});

test('a campaign misses nights without a worker, never overlaps itself, and outlives a killed worker', async () => {
  let isHeld = true;
  const { muster, start, model, webhook, nights } = await setUp((request) =>
    isHeld ? hang(request) : honestModel(request),
  );
  const file = campaignFile(playbookFile(), repositoriesOf(2, serviceFiles));
  await muster('schedule', 'add', file, '--every', '3s', '--budget-tokens', '1m', '--id', 'all');
  await until(async () => (await nights()).some(({ outcome }) => outcome === 'missed'));
  expect((await nights()).at(-1).outcome).toBe('due');

  const worker = start('worker');
  await until(() => model.requests.length > 0);
  await sleep(7000);
  expect((await muster('list', '--json')).json).toMatchObject([{ status: 'running' }]);
  await worker.kill();
  isHeld = false;
  start('worker');

  await until(
    async () => (await muster('list', '--json')).json.filter(({ status }) => status === 'complete').length >= 2,
  );
  await muster('schedule', 'pause', 'all');
  const [first, second] = (await muster('list', '--json')).json.reverse();
  expect([first.tokens > 0, second.tokens]).toEqual([true, 0]);
  const { json: report } = await muster('report', second.run, '--json');
  expect(report.findings.map(({ fate }) => fate)).toEqual(['persisting', 'persisting']);
  expect(webhook.messages.map(({ muster }) => muster.run)).toEqual([first.run]);
  await muster('down');
});
