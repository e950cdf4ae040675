import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claim, flawsIn, honestModel, playbookFile } from '../support/audit.ts';
import { call } from '../support/muster.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';
import { gate, useConsole } from './support.ts';

const { visit } = useConsole();
const GUARD = 'assertDigits(input);';

function citingTheGuard(request) {
  if (request.role !== 'auditor') return honestModel(request);
  const isGuarded = request.files[0].lines.some(({ text }) => text === GUARD);
  const guard = isGuarded ? [{ path: 'a.js', quote: GUARD, role: 'guard' }] : [];
  const findings = flawsIn(request).map((flaw) => ({ ...flaw, evidence: [...flaw.evidence, ...guard] }));
  return call('submit_result', { summary: 'Read.', findings });
}

test('a dismissal belongs to its project: it is applied, can be undone, lapses, and is renewed', async () => {
  const { page, click, fill, see, status, texts, launch, look } = await visit(citingTheGuard);
  const project = tempFolder({ 'a.js': `${GUARD}\neval(input);\n` });
  const saved = () => readFileSync(join(project, 'muster-dismissals.yaml'), 'utf8');
  async function audit() {
    await launch('Audit', project, playbookFile());
    await status('complete');
    await click('link', 'Findings');
  }
  async function dismiss(reason) {
    await see(/^Dismiss (this|it)/);
    await page.keyboard.press('d');
    await fill('Why is it no flaw?', reason);
    await page.keyboard.press('Enter');
  }

  await audit();
  await see('Fix the 1 confirmed');
  writeFiles(project, { 'muster-dismissals.yaml': '# Ours.\ndismissals: []\n' });
  await dismiss('  ');
  await see('“Why is it no flaw?” is empty.');
  await dismiss('A slip.');
  await see('Undo the dismissal');
  await page.keyboard.press('u');
  await dismiss('It is checked first.');
  await texts('.finding-row .small').toEqual(['a.js:2 · dismissed']);
  expect(saved()).toMatch(/^(?![\s\S]*A slip)[\s\S]*# Ours\.[\s\S]*reason: It is checked first\./);
  await texts('.triage a').toEqual([]);

  await audit();
  await see('No findings.');
  await texts('[aria-label=check] option').toEqual(['Any check']);
  await texts('[aria-label=standing] option').toEqual(['Not dropped', 'dropped (1)']);

  writeFiles(project, { 'a.js': 'eval(input);\n' });
  await audit();
  await see('Open again, since the code that it cites in a.js has changed.');
  await texts('.finding-row .small').toEqual(['a.js:1 · open again']);
  await page.keyboard.press('d');
  await look('dismissal-lapsed');
  await dismiss('Only we call it.');
  await texts('.finding-row .small').toEqual(['a.js:1 · dismissed']);

  writeFiles(project, { 'muster-dismissals.yaml': `<<<<<<< HEAD\n${saved()}=======\n>>>>>>> theirs\n` });
  await page.reload();
  await see('No dismissal is shown, since their file cannot be read.');
  await see('muster-dismissals.yaml:1');
});

test('the keys go on past the end of a page, and a filter closes a finding that it hides', async () => {
  const name = (n) => `f${String(n).padStart(2, '0')}.js`;
  const { page, muster, open, see, texts } = await visit((request) => {
    if (request.role !== 'auditor') return honestModel(request);
    return call('submit_result', {
      summary: 'Read.',
      findings: request.files.map(({ path, lines }) => claim(path, 1, lines[0].text)),
    });
  });
  const files = Object.fromEntries(Array.from({ length: 51 }, (_, n) => [name(n), `eval(input${n});\n`]));
  await muster('audit', tempFolder(files), '--playbook', playbookFile(), '--unit-files', '13', '--id', 'many');
  const shows = (n) => texts('article h2').toEqual([`Input is evaluated in ${name(n)}`]);

  await open('/runs/many/findings');
  await page.locator('.finding-row').nth(49).click();
  await shows(49);
  await page.keyboard.press('j');
  await shows(50);
  await page.keyboard.press('k');
  await shows(49);
  await page.keyboard.press('k');
  await shows(48);

  for (const key of 'xkxkx') await page.keyboard.press(key);
  await page.reload();
  await see('Fix the 3 selected');

  const loading = gate();
  await page.route('**/findings/F-*', (route) => loading.opened.then(() => route.continue()));
  await page.locator('.finding-row').first().waitFor();
  for (const key of 'kdf') await page.keyboard.press(key);
  loading.open();
  await shows(45);
  await texts('textarea:focus').toHaveLength(1);

  await page.getByLabel('Search titles').fill('f07');
  await shows(7);
  await page.getByLabel('Search titles').fill('nothing');
  await see('No finding matches.');
  await texts('article').toEqual([]);
});
