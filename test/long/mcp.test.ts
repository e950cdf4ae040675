import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect } from '../mcp/support.ts';
import { honestModel, PLAYBOOK, playbookFile } from '../support/audit.ts';
import { edit, migrationFile, submit, together } from '../support/migration.ts';
import { useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository, writeFiles } from '../support/repository.ts';
import { alertAt, sarifFile, scannerRun } from '../support/sarif.ts';

const setUp = useMuster();
const fixing = (request) =>
  request.role === 'migrator' ? together(edit('a.js', 'eval', 'Number'), submit) : honestModel(request);

test('an agent judges alerts, compares, and has findings fixed, within its folder and short of an approval', async () => {
  const { env, muster } = await setUp(fixing);
  const folder = tempRepository({
    CODEOWNERS: 'a.js @maths\n',
    'a.js': "app.get('/sum', (req) => eval(req.query.sum));\n",
    'scan.sarif': JSON.stringify({ version: '2.1.0', runs: [scannerRun([alertAt('a.js', 1), alertAt('gone.js', 1)])] }),
  });
  const audit = playbookFile(`${PLAYBOOK}files: ['*.js']`);
  const playbooks = [audit, migrationFile({ files: ['*.js'], done: {}, test: 'node --check {files}' })];
  writeFiles(env.MUSTER_HOME, { 'config.yaml': JSON.stringify({ mcp: { playbooks, budgetTokens: 2_000_000 } }) });
  const elsewhere = tempFolder({ 'b.js': 'eval(b);\n' });
  await muster('audit', elsewhere, '--playbook', audit, '--id', 'theirs');
  for (const target of [folder, elsewhere]) await muster('schedule', 'add', target, '--no-model');
  const { use } = await connect(env, folder);
  async function finish(args) {
    const { run } = await use('launch_run', args);
    while ((await use('get_status', { run, waitSeconds: 50 })).status === 'running');
    return run;
  }

  const first = await finish({ playbook: 'evil' });
  expect((await use('get_survey', { run: first })).entryPoints.items).toMatchObject([
    { path: 'a.js', status: 'reviewed' },
  ]);
  const owned = async (owner) => (await use('list_findings', { run: first, owner })).total;
  expect([await owned('maths'), await owned('sales')]).toEqual([1, 0]);
  const again = await finish({ playbook: 'evil', baseline: first });
  expect((await use('list_findings', { run: again })).items).toMatchObject([{ fate: 'persisting' }]);

  const judged = await finish({ playbook: 'evil', alerts: ['scan.sarif'] });
  expect(await use('list_outcomes', { run: judged })).toMatchObject({
    tallies: ['2 alerts: 1 confirmed, 1 not judged.'],
    items: [{ list: 'Alerts', outcome: 'not judged' }],
  });

  const fix = await finish({ playbook: 'renew', from: first });
  expect((await use('list_outcomes', { run: fix })).items).toMatchObject([{ list: 'Fixes', outcome: 'fixed' }]);
  expect((await use('list_pending_actions')).actions).toMatchObject([{ run: fix, kind: 'create_branch' }]);
  expect((await use('list_schedules')).schedules).toMatchObject([{ target: folder }]);

  expect(await use('launch_run', { playbook: 'renew', from: judged })).toContain('only a person can have them fixed');
  expect(await use('launch_run', { alerts: [sarifFile(scannerRun([]))] })).toContain('is not in');
  expect(await use('launch_run', { baseline: join(folder, 'scan.sarif') })).toContain('There is no run');
  for (const key of ['baseline', 'from'])
    expect(await use('launch_run', { playbook: key === 'from' ? 'renew' : 'evil', [key]: 'theirs' })).toContain(
      'There is no run',
    );
});
