import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Report } from '../../src/contracts/report.ts';
import {
  auditOf,
  claim,
  flawsIn,
  honestModel,
  PLAYBOOK,
  placesOf,
  playbookFile,
  sourceFiles,
} from '../support/audit.ts';
import { formats, renderTerminal } from '../support/formats.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const pagesOf = (report) => [renderTerminal(report, { width: 200 }), formats.md(report), formats.html(report)];
const standard = (folder, ...flags) => ['audit', folder, '--playbook', playbookFile(), '--depth', 'standard', ...flags];

const SERVER = {
  ...sourceFiles(2),
  'server.js': `app.use(signedIn);\napp.get('/total', (req, res) => res.json(f0(req.query.sum)));\n`,
};

function surveying(request) {
  if (!request.isSurvey) return honestModel(request);
  const facts = [
    { fact: 'Every route needs a login.', evidence: [{ path: 'server.js', startLine: 1, quote: 'app.use(signedIn)' }] },
    { fact: 'Nothing is evaluated.', evidence: [{ path: 'server.js', quote: 'made up' }] },
  ];
  return call('submit_result', { summary: 'A calculator.', facts });
}

test('the survey reaches every agent and the report, and is kept until its evidence changes', async () => {
  const { muster, model } = await setUp(surveying);
  const folder = tempRepository(SERVER);
  const audit = async () => (await muster(...standard(folder, '--unit-files', '1', '--json'))).json;
  const surveys = () => model.requests.filter((request) => request.isSurvey && request.turn === 0).length;

  const first = Report.parse(await audit());

  expect(first.survey.facts.map(({ fact }) => fact)).toEqual(['Every route needs a login.']);
  expect(first.coverage.entryPoints).toMatchObject([{ path: 'server.js', line: 2, status: 'reviewed' }]);
  for (const page of pagesOf(first))
    expect(page).toMatch(
      /Every route needs a login.*1 entry point: 1 reviewed|1 entry point: 1 reviewed.*Every route needs a login/s,
    );
  const readers = model.requests.filter((request) => !request.isSurvey && request.role !== 'lead');
  expect(readers.map(({ brief }) => brief.includes('Every route needs a login'))).toEqual([true, true, true, true]);

  writeFiles(folder, { 'server.js': `// Routes\n${SERVER['server.js']}` });
  expect((await audit()).survey).toMatchObject({ reusedFrom: first.run, facts: [{ evidence: [{ startLine: 2 }] }] });
  expect(surveys()).toBe(1);

  writeFiles(folder, { 'server.js': SERVER['server.js'].replace('app.use(signedIn);', '') });
  expect((await audit()).survey.facts).toEqual([]);
  expect(surveys()).toBe(2);
});

test('a survey is not kept by another line that equals the one which it quotes', async () => {
  const { muster } = await setUp(surveying);
  const twice = `${SERVER['server.js']}${'other();\n'.repeat(3)}app.use(signedIn);\n`;
  const folder = tempRepository({ ...SERVER, 'server.js': twice });
  const surveyOf = async (text) => {
    writeFiles(folder, { 'server.js': text });
    return (await muster(...standard(folder, '--unit-files', '1', '--json'))).json.survey;
  };

  expect((await surveyOf(twice)).facts[0].evidence[0].startLine).toBe(1);
  const moved = await surveyOf(`${'\n'.repeat(2)}${twice}`);
  expect(moved).toMatchObject({ reusedFrom: expect.any(String), facts: [{ evidence: [{ startLine: 3 }] }] });
  expect((await surveyOf(twice.replace('app.use(signedIn);', ''))).reusedFrom).toBeUndefined();
});

test('a survey that fails is a notice, and a file that does not parse is audited', async () => {
  const { muster } = await setUp((request) => (request.isSurvey ? { finish: 'content_filter' } : honestModel(request)));
  const folder = tempFolder({ 'a.js': 'function ( {{\neval(a);\n' });

  const { code, json } = await muster(...standard(folder, '--unit-files', '1', '--json'));

  expect(code).toBe(0);
  expect(json.notices).toContainEqual(expect.stringContaining('The survey failed'));
  expect(placesOf(json.findings)).toEqual(['a.js:2']);
});

test('a script that knows nothing of surveys still gets its audit, and closes without an error', async () => {
  const { muster, model } = await setUp((request) => {
    if (request.role === 'auditor' && request.files.length === 0) throw new Error('Every auditor has files.');
    return honestModel(request);
  });

  const { code } = await muster(...standard(tempFolder(SERVER), '--unit-files', '1'));

  expect(code).toBe(0);
  expect(model.requests.filter(({ isSurvey }) => isSurvey)).not.toEqual([]);
  await expect(model.close()).resolves.toBeUndefined();
});

test('verifiers and the lead merge and re-rate, and a merged id still dismisses', async () => {
  const { muster } = await setUp((request) => {
    if (request.role === 'auditor') {
      const more = { cwe: 95, fix: 'Parse it.', preconditions: 'The route is open.' };
      const findings = flawsIn(request).map((flaw) => ({ ...flaw, ...more }));
      return call('submit_result', { findings, openQuestions: ['Is it deployed?'] });
    }
    const idAt = (line) => new RegExp(`(F-\\w+)(?:(?!F-)[^])*?a\\.js:${line}`).exec(request.brief)[1];
    if (request.role === 'lead') {
      if (!request.brief.includes('a.js:3')) return honestModel(request);
      return call('submit_decision', {
        summary: 'Parse them.',
        merge: [{ id: idAt(4), into: idAt(3) }],
        rerate: [{ id: idAt(3), severity: 'low', reason: 'Only at start-up.' }],
        close: [{ id: /Q-\w+/.exec(request.brief)[0], answer: 'It is.' }],
      });
    }
    const source = [{ path: 'a.js', quote: 'req.query.sum', role: 'source' }];
    const changes = [{ severity: 'critical', evidence: source }, { sameAs: idAt(1) }, {}, {}];
    const verdicts = changes.map((change, at) => ({
      id: idAt(at + 1),
      verdict: 'confirmed',
      reason: 'It does.',
      ...change,
    }));
    return call('submit_verdicts', { verdicts });
  });
  const folder = tempFolder({ 'a.js': 'eval(req.query.sum);\neval(b);\neval(c);\neval(d);\n' });

  const { json } = await muster(...standard(folder, '--json'));

  expect(json).toMatchObject({ status: 'complete', dropped: [], openQuestions: [], followUps: [{ answer: 'It is.' }] });
  expect(json.findings).toMatchObject([
    { severity: 'critical', basis: 'traced', cwe: 95, sites: [{ startLine: 1 }, { startLine: 2 }] },
    { severity: 'low', basis: 'read', rerated: { by: 'lead' }, sites: [{ startLine: 3 }, { startLine: 4 }] },
  ]);
  for (const page of [...pagesOf(json), formats.sarif(json)]) {
    for (const part of ['Parse it.', 'The route is open.', 'CWE-95', 'traced']) expect(page).toContain(part);
  }
  const [{ tool, results }] = JSON.parse(formats.sarif(json)).runs;
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].properties)).toEqual(
    ['9.5', '2.0'].map((score) => ({ 'security-severity': score, tags: ['security', 'external/cwe/cwe-095'] })),
  );

  const dismissals = ['--dismissals', join(tempFolder(), 'dismissals.yaml')];
  await muster('dismiss', json.run, json.findings[1].mergedIds[0], '--reason', 'Known.', ...dismissals);
  const again = await muster(...standard(folder, ...dismissals, '--baseline', json.run, '--json'));
  expect(again.json).toMatchObject({
    findings: [{ fate: 'persisting' }],
    dropped: [{ by: 'person' }, { by: 'person' }],
  });
});

test('a finding is verified while other auditors are still at work', async () => {
  const { start, model } = await setUp((request) =>
    request.role === 'auditor' && request.files[0].path === 'src/f001.js' ? hang(request) : honestModel(request),
  );

  const running = start(...auditOf(2));
  await until(() => model.requests.some(({ role }) => role === 'verifier'));
  await running.kill();

  expect(model.requests.map(({ role }) => role)).toEqual(['auditor', 'auditor', 'verifier']);
});

test('a third of the full cost buys verified findings and a summary', async () => {
  const { muster } = await setUp(honestModel);
  const audit = auditOf(60);
  const { usage } = (await muster(...audit, '--json')).json;
  const third = Math.floor((usage.inputTokens + usage.outputTokens) / 3);

  const { code, json } = await muster(...audit, '--fresh', '--budget-tokens', `${third}`, '--json');

  expect([code, json.status, json.summary]).toEqual([3, 'paused', 'Mend the evals.']);
  expect(json.findings.filter(({ status }) => status === 'confirmed').length).toBeGreaterThanOrEqual(3);
  expect(json.usage.inputTokens + json.usage.outputTokens).toBeLessThanOrEqual(third);
});

test('a deep audit reads again until a pass adds nothing, and says what each added', async () => {
  const { muster, model } = await setUp((request) => {
    if (request.role !== 'auditor' || !request.brief.includes('Work forward')) return honestModel(request);
    return call('submit_result', { findings: [claim('a.js', 2, 'run(b)', { fix: 'Parse it.' })] });
  });
  const folder = tempFolder({ 'a.js': 'eval(a);\nrun(b);\n' });

  const { json } = await muster('audit', folder, '--playbook', playbookFile(`${PLAYBOOK}depth: deep\n`), '--json');

  expect(json).toMatchObject({ status: 'complete', findings: [{ status: 'confirmed' }, { status: 'confirmed' }] });
  expect(json.passes.map(({ name, added, calls }) => [name, added, calls])).toEqual([
    ['first reading', 1, 2],
    ['inputs', 1, 2],
    ['sinks', 0, 1],
    ['variants', 0, 1],
  ]);
  expect(model.requests.find(({ brief }) => brief.includes('Work backward')).brief).toMatch(
    /Already known.*a\.js:2.*fix: Parse it/s,
  );
  for (const page of pagesOf(json)) expect(page).toContain('Inputs: 1 new finding for 2 calls');
});

test("in a deep audit, a question about another's code is followed up from that unit", async () => {
  const { muster } = await setUp((request) => {
    if (request.role !== 'auditor') return honestModel(request);
    if (request.brief.includes('# Your question')) {
      const findings = request.files[0]?.path === 'run.js' ? [claim('run.js', 1, 'vm(x)')] : [];
      return call('submit_result', { summary: 'It evaluates.', findings });
    }
    const isRoute = request.files[0]?.path === 'route.js';
    return call('submit_result', {
      summary: 'Read.',
      openQuestions: isRoute ? [{ question: 'Is run safe?', paths: ['run.js'] }] : [],
    });
  });
  const folder = tempFolder({ 'route.js': 'run(body);\n', 'run.js': 'const run = (x) => vm(x);\n' });

  const { json } = await muster(
    'audit',
    folder,
    '--playbook',
    playbookFile(),
    '--depth',
    'deep',
    '--unit-files',
    '1',
    '--json',
  );

  expect(json).toMatchObject({ status: 'complete', openQuestions: [], findings: [{ status: 'confirmed' }] });
  expect(json.passes).toContainEqual(expect.objectContaining({ name: 'leads', added: 1 }));
});

test('a unit that is reviewed only after a resume still gets the later passes', async () => {
  let isRefused = true;
  const { muster, model } = await setUp((request) =>
    isRefused && request.files[0]?.path === 'src/f001.js' ? { finish: 'content_filter' } : honestModel(request),
  );
  await muster(...auditOf(2), '--depth', 'deep');
  isRefused = false;

  const { json } = await muster('resume', 'last', '--json');

  expect(json.status).toBe('complete');
  const reread = model.requests.filter(({ brief }) => brief.includes('Work forward')).map(({ files }) => files[0].path);
  expect(reread).toEqual(['src/f000.js', 'src/f001.js']);
  expect(model.requests.filter(({ role, brief }) => role !== 'lead' && brief.includes('Where else'))).toHaveLength(1);
});

test('neither a dismissal, a baseline nor an unsure verifier hides a graver flaw on the same line', async () => {
  let flaw = { cwe: 79, severity: 'low' };
  const { muster } = await setUp((request) => {
    if (request.role === 'lead') return honestModel(request);
    if (request.role === 'auditor') return call('submit_result', { findings: [claim('a.js', 1, 'eval(a)', flaw)] });
    return call('submit_verdicts', {
      verdicts: request.findingIds.map((id) => ({ id, verdict: 'unsure', reason: 'Hard.', severity: 'info' })),
    });
  });
  const folder = tempFolder({ 'a.js': 'eval(a);\n' });
  const dismissals = ['--dismissals', join(tempFolder(), 'dismissals.yaml')];
  const { run, findings } = (await muster(...standard(folder, '--json'))).json;
  await muster('dismiss', run, findings[0].id, '--reason', 'Harmless.', ...dismissals);
  flaw = { cwe: 78, severity: 'critical' };

  const { json } = await muster(...standard(folder, ...dismissals, '--baseline', run, '--fresh', '--json'));

  expect(json.findings).toMatchObject([{ id: findings[0].id, severity: 'critical', fate: 'new' }]);
});
