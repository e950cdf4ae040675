import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { honestModel, isAuditOf, playbookFile, sourceFiles } from '../support/audit.ts';
import { branchesOf, migrationFile, onBranch, renewingModel } from '../support/migration.ts';
import { call, hang, until } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';
import { gate, useConsole } from './support.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const { setUp, newPage, visit } = useConsole();

test('an audit is launched, watched, paused, resumed and read, and its markup stays text', async () => {
  const held = gate();
  const path = `src/${MARKUP}.js`;
  const { web, webhook, page, faults, muster, click, see, status, launch, look } = await visit(async (request) => {
    if (isAuditOf(request, path)) await held.opened;
    return honestModel(request);
  });
  const folder = tempFolder({ ...sourceFiles(1), [path]: `eval(input); // </code>${MARKUP} \u202e\n` });
  const dismissals = join(tempFolder({ 'dismissals.yaml': 'dismissals: []' }), 'dismissals.yaml');
  await launch('Audit', folder, playbookFile(), async () => {
    await page.getByLabel('Budget in tokens').fill('900000');
    await page.getByText('More options').click();
    await page.getByLabel('Dismissals file').fill(dismissals);
  });
  await see('Call 1 to scripted');
  await see('of a budget of 900k');
  await look('overview-running');
  await click('button', 'Pause');
  await see('Pausing: the agents at work finish first.');
  held.open();
  await status('paused');
  await click('button', 'Resume');
  await click('button', 'Resume the run');
  await status('complete');

  await click('link', 'Findings');
  await page.getByLabel('Search titles and paths').fill('onerror');
  await until(async () => (await page.locator('.finding-row').count()) === 1);
  await click('link', `Input is evaluated in ${path}`);
  await see('Verifier confirmed');
  expect(await page.locator('article h2').textContent()).toBe(`Input is evaluated in ${path}`);
  expect(await page.locator('.cited code').textContent()).toBe(`eval(input); // </code>${MARKUP} \\u{202e}`);
  expect(await page.locator('.cited [data-token=comment]').count()).toBe(1);
  expect(await page.locator('main img').count()).toBe(0);

  await page.getByText('Dismiss this finding').click();
  await page.getByLabel('Why is it no flaw?').fill('The input is a constant.');
  await click('button', 'Dismiss');
  await see('Dismissed by');
  expect(readFileSync(dismissals, 'utf8')).toContain('reason: The input is a constant.');
  await click('link', 'Call 1');
  await see('Model calls submit_result');
  await look('call');
  await click('link', 'Coverage');
  await see('2 reviewed');
  await click('link', path);
  await see('was given');
  await look('file');

  const bundle = join(tempFolder(), 'run.muster');
  await muster('export', 'last', '--out', bundle);
  await click('link', 'Runs');
  await page.getByLabel('Open a bundle').setInputFiles(bundle);
  await see(/^1 of \d+$/);
  await page.keyboard.press('ArrowRight');
  await see(/^2 of \d+$/);
  await page.getByRole('slider').press('End');
  await see('the run is complete');
  await look('replay');

  await web.kill('SIGINT');
  await see('is lost');
  expect(faults).toEqual([]);
  expect(webhook.statuses()).toEqual(['paused', 'complete']);
});

test('a migration is approved on a phone, and its branch appears', async () => {
  const { web, webhook, page, faults, click, see, status, launch } = await visit(renewingModel);
  await page.setViewportSize({ width: 375, height: 700 });
  const repository = tempRepository({ 'a.txt': `old ${MARKUP}\n` });
  await launch('Migration', repository, migrationFile());
  await status('waiting');
  await click('link', 'Approvals');
  await click('link', 'Create the branch muster/renew');
  expect(await page.locator('.added code').textContent()).toBe(`new ${MARKUP}`);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);

  const [{ run, digest }] = await web.api('/approvals');
  await see(digest);
  const stale = await web.api(`/runs/${run}/actions/a1/decide`, { decision: 'approve', digest: '0'.repeat(64) });
  expect([stale.error, branchesOf(repository)]).toEqual([expect.stringContaining('not the digest'), ['main']]);
  await click('button', 'Approve');
  await status('done');
  expect(onBranch(repository, 'a.txt')).toBe(`new ${MARKUP}`);
  await until(() => webhook.statuses().includes('complete'));
  expect([faults, webhook.statuses()]).toEqual([[], ['waiting', 'complete']]);
});

test('cancelling ends the calls in flight', async () => {
  const { model, click, see, status, launch } = await visit(hang);
  await launch('Audit', tempFolder(sourceFiles(1)), playbookFile());
  await see('Call 1 to scripted');
  await click('button', 'Cancel');
  await click('button', 'Cancel the run');
  await status('cancelled');
  await see('this is not a clean result');
  await until(() => model.requests.every(({ signal }) => signal.aborted));
});

test("a question's notes are not called findings, and an action of a cancelled run is withdrawn", async () => {
  const { page, muster, click, fill, see, status, estimateAndLaunch } = await visit((request) => {
    if (request.role === 'migrator' || request.role === 'lead') return renewingModel(request);
    const findings = [{ title: 'It is old', evidence: [{ path: 'a.txt', quote: 'old' }] }];
    return call('submit_result', { summary: 'Old.', findings });
  });
  const repository = tempRepository({ 'a.txt': 'old\n' });
  await click('link', 'New run');
  await click('radio', 'Question');
  await fill('Repository or folder', repository);
  await fill('What to ask', 'How old is it?');
  await estimateAndLaunch();
  await status('complete');
  await click('link', 'Runs');
  await see('1 note');
  await click('link', 'Question of');
  await click('link', 'Notes');
  await page.locator('article').getByText('It is old').waitFor();
  expect(await page.locator('main').innerText()).not.toMatch(/finding|unverified|severity|dismiss/i);

  await muster('migrate', repository, '--playbook', migrationFile());
  await muster('cancel', 'last');
  await click('link', 'Runs');
  await click('link', 'Migration of');
  await click('link', 'withdrawn');
  await page.getByRole('status').getByText('withdrawn').waitFor();
});

test("the HTML report's filters work with scripts off", async () => {
  const { muster } = await setUp(honestModel);
  const repository = tempRepository({
    CODEOWNERS: `a.js @ann\nb.js @bob${MARKUP.replaceAll(' ', '/')}\n`,
    'a.js': 'eval(a);\n',
    'b.js': 'eval(b);\n',
  });
  await muster('audit', repository, '--playbook', playbookFile());
  const folder = tempFolder({ 'report.html': (await muster('report', 'last', '--format', 'html')).stdout });
  const page = await newPage({ javaScriptEnabled: false });
  await page.goto(`file://${join(folder, 'report.html')}`);
  const shown = () => page.locator('article:visible h3').allTextContents();

  expect(await shown()).toHaveLength(2);
  await page.getByLabel('@bob<img').check();
  expect(await shown()).toEqual(['Input is evaluated in b.js']);
});
