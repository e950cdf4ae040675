// The page says what the report says, and follows a run that changes.

import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatCompact, formatUsd } from '../../src/reports/text.ts';
import { artifactKey } from '../../src/store/artifacts.ts';
import { auditOf, honestModel, isAuditOf, playbookFile, sourceFiles } from '../support/audit.ts';
import { migrationFile, renewingModel } from '../support/migration.ts';
import { hang, until } from '../support/muster.ts';
import { tempFolder, tempRepository, writeFiles } from '../support/repository.ts';
import { gate, useConsole } from './support.ts';

const { visit } = useConsole();

function givePrice({ MUSTER_HOME, OPENAI_BASE_URL: baseUrl }) {
  const providers = { priced: { baseUrl, price: { input: 100, output: 400 } } };
  writeFiles(MUSTER_HOME, { 'config.yaml': JSON.stringify({ providers }) });
  onTestFinished(() => rmSync(join(MUSTER_HOME, 'config.yaml')));
}

test.each(['pause', 'cancel', 'kill'])(
  "after a %s, the counts, the status and the cost are the report's",
  async (how) => {
    const held = gate();
    const { env, model, muster, start, open, click, see, status, texts, look } = await visit(async (request) => {
      if (request.role === 'auditor' && !isAuditOf(request, 'src/f000.js')) await held.opened;
      return honestModel(request);
    });
    givePrice(env);
    const host = start(...auditOf(5), '--model', 'priced/scripted', '--id', how, '--concurrency', '2');
    const auditors = () => model.requests.filter(({ role }) => role === 'auditor').length;
    await until(() => auditors() === 3);
    await open(`/runs/${how}`);
    await see('1 of 5');
    if (how === 'kill') await host.kill();
    else await click('button', how === 'pause' ? 'Pause' : 'Cancel');
    if (how === 'cancel') await click('button', 'Cancel the run');
    if (how === 'pause') await see('Pausing: the agents').then(held.open);
    await host.ended;

    async function expectTheReport(word, audited) {
      await status(word);
      const { json: report } = await muster('report', how, '--json');
      const { calls, inputTokens, outputTokens, costUsd } = report.usage;
      const tokens = formatCompact(inputTokens + outputTokens);
      expect([report.status, costUsd > 0]).toEqual([word, true]);
      await texts('.stat b').toEqual([`${report.findings.length}`, '5', tokens, formatUsd(costUsd), `${calls}`]);
      await texts('.phases li').toSatisfy((phases) => phases[0] === 'Rules' && phases[1] === `Audit ${audited}`);
      await open('/runs');
      await texts('.run-row').toEqual([
        expect.stringMatching(`^${word} .* ${report.findings.length} findings? ${tokens} tokens`),
      ]);
      await open(`/runs/${how}`);
    }
    await expectTheReport(how === 'cancel' ? 'cancelled' : 'paused', how === 'pause' ? '3 of 5' : '1 of 5');
    await look(`overview-${how}`);

    held.open();
    await click('button', 'Resume');
    await click('button', 'Resume the run');
    await expectTheReport('complete', '5 agents');
    await texts('.phases b').toEqual(['Rules', 'Audit', 'Verify', 'Lead']);
  },
);

test('a finding stays open while others arrive, with what was typed, and its chain follows the run', async () => {
  const [auditor, verifier] = [gate(), gate()];
  const { page, start, open, fill, see, status, texts } = await visit(async (request) => {
    if (isAuditOf(request, 'src/f000.js')) await auditor.opened;
    if (request.role === 'verifier') await verifier.opened;
    return honestModel(request);
  });
  start(...auditOf(4), '--id', 'live');
  await see('Audit of');
  await open('/runs/live/findings');
  await texts('article h2').toEqual(['Input is evaluated in src/f003.js']);
  await texts('.call .badge').toEqual(['in flight']);
  await page.keyboard.press('d');
  await fill('Why is it no flaw?', 'Half a thought');

  auditor.open();
  await texts('.finding-row b').toEqual(['Input is evaluated in src/f000.js', 'Input is evaluated in src/f003.js']);
  verifier.open();
  await status('complete');
  await see('Verifier confirmed');
  await texts('.chain > li > p > b').toEqual(['Auditor', 'Verifier', 'Lead']);
  await texts('.call .badge').toEqual([]);
  await texts('article h2').toEqual(['Input is evaluated in src/f003.js']);
  expect(await page.getByLabel('Why is it no flaw?').inputValue()).toBe('Half a thought');
});

test('a budget that is too small is warned of, and Resume offers one that finishes', async () => {
  const { page, click, fill, fillIn, see, status, look } = await visit((request) => ({
    ...honestModel(request),
    usage: { inputTokens: 4000, outputTokens: 200 },
  }));
  await fillIn('Audit', tempFolder(sourceFiles(6)), playbookFile());
  await fill('Budget in tokens', '500');
  await click('button', 'Estimate');
  await see('A budget of 500 tokens is below the least');
  await look('launch');
  await click('button', 'Launch');
  await status('paused');

  await click('button', 'Resume');
  const offered = await page.getByLabel('Budget in tokens').inputValue();
  await fill('Budget in tokens', '500');
  await see('500 tokens would pause it again at once');
  await look('resume');
  await fill('Budget in tokens', offered);
  await click('button', 'Resume the run');
  await status('complete');
});

test('the form takes a path as people type it, names the field at fault, and has the fields that it advises', async () => {
  const home = tempRepository({ 'app/a.txt': 'old\n', 'app/package.json': '{}', 'app/package-lock.json': '{}' });
  const { page, click, fill, fillIn, see, texts } = await visit(hang, { HOME: home });
  await fillIn('Audit', '~/app', playbookFile());
  await page.getByText('More options').click();
  await fill('Agents at once', '5000');
  await click('button', 'Estimate');
  await see('“Agents at once” can be at most 1,000.');
  await fill('Agents at once', '');
  await fill('Budget in dollars', '2,50');
  await click('button', 'Estimate');
  await see('“Budget in dollars” must be a number');
  await fill('Budget in dollars', '');
  await fill('Budget in tokens', '500k');
  await click('button', 'Estimate');
  await see(join(home, 'app'));

  await click('radio', /^Migration/);
  await fill('What to change', "Say 'new'");
  await click('button', 'Estimate');
  await see('or both “What to change” and “Test command”');
  await click('button', 'Use these');
  const command = `muster migrate ~/app --goal 'Say '\\''new'\\''' --setup 'npm ci' --test 'npm test' --budget-tokens 500000`;
  await texts('pre').toEqual([command]);

  await page.getByLabel('Ask me before following the plan').check();
  await page.getByText('More options').click();
  await page.getByLabel('A branch for each of').selectOption('folders');
  await see('--split folders');
  const shown = await page.locator('pre').allInnerTexts();
  await click('link', 'Approvals');
  await page.getByRole('heading', { name: 'Approvals' }).waitFor();
  await page.goBack();
  await texts('pre').toEqual(shown);
});

test('a decision that a refused key or a pause holds up says so, and offers the way on', async () => {
  let isRefused = false;
  const { muster, open, click, fill, see, status, look } = await visit((request) =>
    isRefused ? { status: 401 } : renewingModel(request),
  );
  await muster('migrate', tempRepository({ 'a.txt': 'old\n' }), '--playbook', migrationFile(), '--id', 'held');
  isRefused = true;
  await open('/approvals/held/a1');
  await click('button', 'Revise');
  await see('Say in the note what should change.');
  await fill('Note', 'Look again.');
  await click('button', 'Revise');
  await see('The run is paused. Nothing more happens until it goes on.');
  await see('HTTP 401');
  await look('decision-paused');

  isRefused = false;
  await click('button', 'Resume');
  await click('button', 'Resume the run');
  await click('link', 'Now waiting');
  await muster('pause', 'held');
  await see('A decision is recorded now, and acted on once the run goes on.');
  await click('button', 'Approve');
  await status('approved');
  await click('button', 'Resume');
  await click('button', 'Resume the run');
  await status('done');
});

test('actions that wait name their repositories, and one in a bundle has no buttons', async () => {
  const { page, muster, click, see, texts, look } = await visit(renewingModel);
  const repositories = [tempRepository({ 'a.txt': 'old\n' }), tempRepository({ 'a.txt': 'old too\n' })];
  for (const repository of repositories) await muster('migrate', repository, '--playbook', migrationFile());
  await click('link', 'Approvals');
  await texts('.offer .path').toEqual(repositories.toReversed());
  await look('approvals');

  const bundle = join(tempFolder(), 'run.muster');
  await muster('export', 'last', '--out', bundle);
  await click('link', 'Runs');
  await page.getByLabel('Search runs').fill(`Migration of ${repositories[0].split('/').at(-1)}`);
  await texts('.run-row .path').toEqual([repositories[0]]);
  await look('runs');
  await page.getByLabel('Open a bundle').setInputFiles(bundle);
  await click('link', 'Overview');
  await click('link', 'Create the branch');
  await see('This is a bundle, which can only be read.');
  await texts('main button').toEqual([]);
});

test('a view that the store could not give appears once it can, without a reload', async () => {
  const { page, env, muster, web, open, see, texts } = await visit(renewingModel);
  await muster('migrate', tempRepository({ 'a.txt': 'old\n' }), '--playbook', migrationFile(), '--id', 'late');
  const [{ digest }] = await web.api('/approvals');
  const preview = join(env.MUSTER_STORE, artifactKey(digest));
  renameSync(preview, `${preview}.away`);
  // The action is asked for again once its status is known.
  const refused = page.waitForResponse(/actions\/a1\?status=requested/);
  await open('/approvals/late/a1');
  expect((await refused).ok()).toBe(false);
  await texts('main [role=alert]').toHaveLength(1);

  renameSync(`${preview}.away`, preview);
  await see('What will happen');
  await texts('main [role=alert]').toEqual([]);
});

test("a folder's own tile opens its own files", async () => {
  const { muster, open, click, texts, look } = await visit(honestModel);
  const files = { 'top.js': 'a;\n', 'src/own.js': 'b;\n', 'src/deep/inner.js': 'c;\n' };
  await muster('audit', tempFolder(files), '--playbook', playbookFile(), '--id', 'tiles');
  for (const [tile, paths] of Object.entries({ './*': ['top.js'], 'src/*': ['src/own.js'] })) {
    await open('/runs/tiles/coverage');
    await texts('.file-row').toHaveLength(3);
    await look('coverage');
    await click('link', tile);
    await texts('.file-row .path').toEqual(paths);
  }
});
