// The views of surveys, fixes, plans, campaigns and schedules.

import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stopEmbedded } from '../../src/runtime/temporal/embedded.ts';
import { configureApprovers, newKey } from '../support/approvers.ts';
import { flawsIn, honestModel, playbookFile } from '../support/audit.ts';
import { campaignFile, repositoriesOf, serviceFiles } from '../support/campaign.ts';
import { startForge } from '../support/forges/index.ts';
import { addingUnit, coupledProject, edit, migrationFile, onBranch, submit, together } from '../support/migration.ts';
import { call } from '../support/muster.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';
import { alertAt, sarifFile, scannerRun } from '../support/sarif.ts';
import { useConsole } from './support.ts';

const { visit } = useConsole();
const RULES = { rewrites: [{ regex: '\\bold\\b', fix: 'new' }] };
const ROUTE = "app.get('/total', (req, res) => res.json(total(req.query.sum)));";

const SERVER = {
  CODEOWNERS: 'sums.js @maths\n',
  'server.js': `const { total } = require('./sums.js');\napp.use(signedIn);\n${ROUTE}\n`,
  'sums.js': 'exports.total = (text) => eval(text);\nexports.mean = (text) => Function(text)() / 2;\n',
  'other.js': 'exports.other = (code) => eval(code);\n',
  'test/old.test.js': "require('node:test')('old', () => {});\n",
};

const PROOF = `require('node:test')('no code runs', () => require('node:assert').notEqual(require('../sums.js').total('1+1'), 2));\n`;

function thoroughModel(request) {
  const at = (path, quote, role) => ({ path, quote, role });
  if (request.isSurvey) {
    const facts = [{ fact: 'Every route needs a login.', evidence: [at('server.js', 'app.use(signedIn)')] }];
    return call('submit_result', { summary: 'A calculator on the web.', facts });
  }
  if (request.role === 'migrator') {
    const written = call('write_file', { path: 'test/total.test.js', content: PROOF });
    return together(written, edit('sums.js', 'eval(text)', 'Number(text)'), submit);
  }
  if (request.role === 'auditor') {
    const more = { fix: 'Parse the number.', sites: [at('sums.js', 'Function(text)()')] };
    const findings = flawsIn(request).map((flaw) => (flaw.title.endsWith('sums.js') ? { ...flaw, ...more } : flaw));
    return call('submit_result', { summary: 'Read.', findings });
  }
  if (request.role === 'lead' || request.system.includes('way around the patch')) return honestModel(request);
  const evidence = [at('server.js', 'app.use(signedIn)', 'guard'), at('server.js', ROUTE, 'source')];
  const verdicts = request.findingIds.map((id) => ({
    id,
    verdict: 'confirmed',
    reason: 'Any user reaches it.',
    evidence,
  }));
  return call('submit_verdicts', { verdicts });
}

test('from the survey and a way to a flaw, by keyboard, to the proof of its fix', async () => {
  const { page, muster, open, click, fill, see, status, texts, estimateAndLaunch, look } = await visit(thoroughModel);
  const repository = tempRepository(SERVER);
  await muster(
    'audit',
    repository,
    '--playbook',
    playbookFile(),
    '--depth',
    'standard',
    '--unit-files',
    '1',
    '--id',
    'sums',
  );
  await open('/runs/sums');
  await click('link', 'Survey');
  await page.getByText('Every route needs a login.').click();
  await texts('.cited code').toEqual(['app.use(signedIn);']);
  await texts('.file-row').toEqual([expect.stringMatching(/^reviewed .*\/total.* server\.js:3$/)]);
  await look('survey');

  await click('link', 'Findings');
  await page.getByLabel('owner').selectOption('@maths');
  await texts('article h2').toEqual(['Input is evaluated in sums.js']);
  await texts('article figcaption').toEqual([
    'server.js:3 the input enters',
    'server.js:2 a guard',
    'sums.js:1 the flaw',
    'sums.js:2 also to change',
  ]);
  await texts('article .facts').toEqual(['Fix Parse the number. Owners @maths']);
  await page.getByLabel('owner').blur();
  await page.keyboard.press('x');
  await see('Fix the 1 selected');
  await look('finding');
  await page.keyboard.press('f');
  await fill('Test command', 'node --test');
  await look('launch-fixes');
  await estimateAndLaunch();
  await status('waiting');
  await texts('.phases b').toSatisfy((names) => names.slice(-2).join() === 'Lead,Approval');

  await click('link', 'Create the branch');
  await see('1 finding: 1 proven.');
  await look('action-fixes');
  await click('link', 'Input is evaluated in sums.js');
  await see('On the untouched source, the test fails');
  await texts('article pre').toEqual([expect.stringContaining('no code runs')]);
  await texts('.added code').toEqual(['exports.total = (text) => Number(text);', PROOF.trim()]);
  await see('A fresh verifier found no way around it');
  await look('proof');
});

test("a scanner's alerts are launched from the page, and each has its outcome", async () => {
  const { page, fill, see, status, texts, launch, look } = await visit(honestModel);
  const sarif = sarifFile(scannerRun([alertAt('a.js', 1), alertAt('gone.js', 1)]));
  await launch('Audit', tempFolder({ 'a.js': 'eval(a);\n' }), playbookFile(), async () => {
    await page.getByText('More options').click();
    await fill("Judge a scanner's alerts", sarif);
  });
  await status('incomplete');
  await see('2 alerts: 1 confirmed, 1 not judged.');
  await texts('.outcome').toEqual([expect.stringMatching(/^not judged gone\.js:1 no-eval/)]);
  await look('alerts');
});

test("a migration's plan shows its units in their order, and where each stands", async () => {
  const { muster, open, click, see, texts, look } = await visit(addingUnit);
  const playbook = migrationFile({
    files: ['**/*.js'],
    done: { present: ['unit'] },
    test: 'true',
    order: [{ files: ['app/**'], after: ['lib/**'] }],
  });
  await muster(
    'migrate',
    tempRepository(coupledProject(['app/a.js', 'app/bb.js'])),
    '--playbook',
    playbook,
    '--review-plan',
    '--id',
    'area',
  );
  await open('/runs/area/plan');
  await texts('.units li').toEqual([
    '1 pending lib/area.js not reached yet',
    '2 pending app/a.js not reached yet · after unit 1',
    '3 pending app/bb.js not reached yet · after unit 1',
  ]);
  await muster('approve', 'area', 'a1');
  await texts('.units .badge').toEqual(['migrated', 'migrated', 'migrated']);
  await look('plan');
  await click('link', 'lib/area.js');
  await see('changed it, with a model');
});

test('a part of a change is kept, rebased and approved, and what was sent back keeps its tests', async () => {
  const { page, muster, open, click, see, status, texts, look } = await visit(undefined);
  const paths = ['a.txt', 'sub/[id].txt', 'sub/a.txt', 'sub/i.txt'];
  const repository = tempRepository(Object.fromEntries(paths.map((path) => [path, 'old\n'])));
  await muster('migrate', repository, '--playbook', migrationFile({ ...RULES, finalTest: 'true' }), '--id', 'part');
  await open('/approvals/part/a1');
  for (const path of paths.slice(0, 2)) await page.getByLabel(`Keep ${path}`, { exact: true }).uncheck();
  await page.reload();
  await see('Leave 2 files out');
  await look('action');
  await click('button', 'Leave 2 files out');
  await status('revised');
  await see('Now waiting');
  await texts('.card > header:has(.badge)').toEqual(['Tests passed']);
  await click('link', 'Now waiting');
  await texts('.diff .path').toEqual(['sub/a.txt', 'sub/i.txt']);

  await click('button', 'Rebase onto main');
  await click('link', 'Now waiting');
  await see('Not rebased. main has not moved.');

  writeFiles(repository, { 'later.md': 'Later.\n' });
  const moved = commitAll(repository);
  await click('button', 'Rebase onto main');
  await click('link', 'Now waiting');
  await see(`onto ${moved.slice(0, 7)}`);
  await click('button', 'Approve');
  await status('done');
  expect(paths.map((path) => onBranch(repository, path))).toEqual(['old', 'old', 'new', 'new']);
  expect(runGit(repository, 'merge-base', 'main', 'muster/renew')).toBe(moved);
});

test('where decisions are signed, the page gives the command that leaves out just the unticked files', async () => {
  const { page, muster, env, open, see, texts } = await visit(undefined);
  const key = newKey();
  configureApprovers(env.MUSTER_HOME, 1, [`ann ${key.line}`]);
  onTestFinished(() => rmSync(join(env.MUSTER_HOME, 'config.yaml')));
  const repository = tempRepository({ 'sub/[id].txt': 'old\n', 'sub/i.txt': 'old\n' });
  await muster('migrate', repository, '--playbook', migrationFile(RULES), '--id', 'signed');
  await open('/approvals/signed/a1');
  await page.getByLabel('Keep sub/[id].txt', { exact: true }).uncheck();
  await see('muster revise');

  const command = await page.locator('pre', { hasText: 'muster revise' }).innerText();
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${command}`], { encoding: 'utf8' })
    .trim()
    .split('\n');
  await muster(...words.slice(1).map((word) => (word === 'KEYFILE' ? key.file : word)));

  await open('/approvals/signed/a2');
  await texts('.diff .path').toEqual(['sub/i.txt']);
});

test("a campaign is launched from the page, and its findings open with their repository's code", async () => {
  const { page, click, fill, see, status, texts, estimateAndLaunch, look } = await visit(honestModel);
  const repositories = [...repositoriesOf(2, serviceFiles), { name: 'gone', path: '/no/such/folder' }];
  await click('link', 'New run');
  await click('radio', 'Campaign');
  await fill('Campaign file', campaignFile(playbookFile(), repositories));
  await fill('Budget in tokens', '1k');
  await estimateAndLaunch();
  await status('paused');
  await click('button', 'Resume');
  await click('button', 'Resume the run');
  await status('incomplete');
  await see('3 repositories: 2 complete, 1 failed.');
  await look('campaign');
  await click('link', 'Findings');
  await click('link', 'r1/src/f0.js');
  await texts('article .code code').toEqual(['export function s1f0(input) {', 'return eval(input);', '}']);
  await page.keyboard.press('d');
  await fill('Why is it no flaw?', 'Unused.');
  await page.keyboard.press('Enter');
  await texts('.finding-row .small').toEqual(['r0/src/f0.js:2', 'r1/src/f0.js:2 · dismissed']);
  await see('For the next campaign to apply it');
  await click('link', 'Call 1');
  await see('Model calls submit_result');
  await click('link', 'Its campaign');
  await texts('.board :is(h2, h3)').toEqual(['Fell short 1', 'gone', 'Done 2', 'r0', 'r1']);
});

test("a campaign's board follows its repositories from a decision to a merged pull request", async () => {
  const forge = await startForge('github');
  const { page, muster, open, click, status, texts, look } = await visit(undefined, forge.env);
  const hosted = [];
  for (const name of ['billing', 'search', 'shop'])
    hosted.push(await forge.createRepository(name, { 'a.txt': `old ${name}\n` }));
  const file = campaignFile(
    migrationFile(RULES),
    hosted.map(({ url }) => url),
  );
  await muster('campaign', file, '--until-merged', '--id', 'all');
  await open('/runs/all/board');
  await texts('.board h2').toEqual(['Needs you 3']);
  await page.locator('.repository', { hasText: 'billing' }).getByRole('link', { name: 'Create the branch' }).click();
  await click('button', 'Approve');
  await status('done');

  await open('/runs/all/board');
  for (const id of ['billing/a2', 'billing/a3', 'search/a1', 'search/a2', 'search/a3'])
    await muster('approve', 'all', id);
  await texts('.board :is(h2, h3)').toEqual(['Needs you 1', 'shop', 'In review 2', 'billing', 'search']);
  await hosted[0].merge(1);
  await muster('resume', 'all');
  await texts('.board :is(h2, h3)').toEqual(['Needs you 1', 'shop', 'In review 1', 'search', 'Done 1', 'billing']);
  const [{ url }] = await hosted[1].pullRequests();
  expect(
    await page
      .getByRole('region', { name: 'In review' })
      .getByRole('link', { name: 'Pull request' })
      .getAttribute('href'),
  ).toBe(url);
  await look('board');
  await muster('cancel', 'all');
});

test('a schedule is added from the page, shows its findings over time, and is paused and removed', async () => {
  const home = tempFolder();
  onTestFinished(() => stopEmbedded(home));
  const { page, start, click, fill, see, texts, look } = await visit(honestModel, { MUSTER_HOME: home });
  const repository = tempRepository({ 'a.js': 'eval(a);\n' });
  await click('link', 'Schedules');
  await click('link', 'New schedule');
  await fill('Folder, git address or campaign file', repository);
  await page.getByText('More options').click();
  await fill('Or how often', '5s');
  await fill('Playbook of an audit', playbookFile());
  await click('button', 'Add the schedule');
  await see('Give “Budget in dollars” or “Budget in tokens”.');
  await fill('Budget in tokens', '900000');
  await click('button', 'Add the schedule');
  await see('Nothing fires now.');
  expect(readFileSync(join(repository, 'muster-dismissals.yaml'), 'utf8')).toContain('dismissals: []');

  const worker = start('worker');
  await texts('.chart a').toContain('1');
  writeFiles(repository, { 'b.js': 'eval(b);\n' });
  commitAll(repository);
  await page.getByRole('link', { name: 'complete, 2 findings, 1 new, 0 fixed' }).waitFor();
  await click('button', 'Pause');
  await texts('.title .badge').toEqual(['paused']);
  await look('schedules');
  await worker.kill('SIGTERM');
  await click('button', 'Remove');
  await click('button', 'Remove it, and keep its runs');
  await see('No schedules yet');
});
