import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { honestModel, playbookFile, sourceFiles } from '../support/audit.ts';
import { until, useMuster } from '../support/muster.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';
import { startWebhook } from '../support/webhook.ts';
import { connect } from './support.ts';

const setUp = useMuster();

test('the official client drives an audit, within its folder and its budget', async () => {
  const webhook = await startWebhook([404]);
  const { env } = await setUp(honestModel, { MUSTER_WEBHOOK: webhook.address });
  const [folder, elsewhere, playbook] = [tempFolder(sourceFiles(4)), tempFolder(sourceFiles(1)), playbookFile()];
  symlinkSync(elsewhere, join(folder, 'link'));
  writeFiles(env.MUSTER_HOME, { 'config.yaml': JSON.stringify({ mcp: { playbooks: [playbook], maxRuns: 1 } }) });
  const [{ client, use }, other] = await Promise.all([
    connect(env, folder, '--budget-tokens', '1m'),
    connect(env, elsewhere),
  ]);

  expect((await client.listTools()).tools.map(({ name }) => name).join(' ')).toBe(
    'list_playbooks estimate_run launch_run list_runs get_status list_findings get_finding list_outcomes get_survey list_schedules list_pending_actions',
  );
  expect(await use('launch_run', { playbook })).toContain('There is no playbook');
  expect(await use('launch_run', { playbook: 'node-protocol', test: 'true' })).toContain('test');
  expect(await use('launch_run', { playbook: 'node-protocol', goal: 'Other' })).toContain('as its playbook says');
  for (const path of ['..', elsewhere, 'link']) expect(await use('launch_run', { path })).toContain('is not in');
  expect(await other.use('launch_run', { goal: 'Evals', budgetTokens: 9000 })).toContain('No budget is configured');

  expect(await use('estimate_run', { playbook: 'evil' })).toMatchObject({ files: 4, model: 'scripted' });
  const { run, budget } = await use('launch_run', { playbook: 'evil', budgetTokens: 5_000_000 });
  expect(budget).toEqual({ tokens: 1_000_000 });
  expect(await use('get_status', { run, waitSeconds: 50 })).toMatchObject({
    status: 'complete',
    findings: 2,
    gaps: [],
  });
  const { total, items } = await use('list_findings', { run, offset: 1 });
  expect([total, items]).toMatchObject([2, [{ place: 'src/f003.js:2' }]]);
  expect(await use('get_finding', { run, id: items[0].id })).toMatchObject({ verdict: { reason: 'It does.' } });
  expect(await use('list_pending_actions')).toEqual({ actions: [] });
  expect(await use('launch_run', { playbook: 'evil' })).toContain('may launch 1 run');

  expect([(await use('list_runs')).total, (await other.use('list_runs')).total]).toEqual([1, 0]);
  expect(await other.use('list_findings', { run })).toContain('There is no run');

  // The detached host told the webhook, whose refusal did the run no harm.
  const log = join(env.MUSTER_HOME, 'hosts/temporal.log');
  await until(() => existsSync(log) && readFileSync(log, 'utf8').includes('is complete: it answered 404'));
  expect(webhook.messages).toMatchObject([{ text: expect.stringContaining('2 findings: 2 high.') }]);
});
