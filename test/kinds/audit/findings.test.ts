import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Report } from '../../../src/contracts/report.ts';
import {
  claim,
  flawsIn,
  honestModel,
  isAuditOf,
  PLAYBOOK,
  placesOf,
  playbookFile,
  sourceFiles,
  statusesOf,
} from '../../support/audit.ts';
import { call, useMuster } from '../../support/muster.ts';
import { tempRepository, writeFiles } from '../../support/repository.ts';

const setUp = useMuster();

test('an audit reports what was found, in a snapshot that later edits do not touch', async () => {
  const repository = tempRepository({
    ...sourceFiles(4),
    '.gitignore': 'ignored.js\n',
    'logo.png': Buffer.from([0, 1, 2]),
  });
  writeFiles(repository, { 'new.js': 'eval(uncommitted);\n', 'ignored.js': 'eval(ignored);\n' });
  const { muster } = await setUp((request) => {
    writeFiles(repository, { 'src/f000.js': 'fixed\n' });
    return honestModel(request);
  });

  const { code, json } = await muster('audit', repository, '--playbook', playbookFile(), '--fail-on', 'high', '--json');

  expect(code).toBe(1);
  expect(Report.parse(json)).toMatchObject({ status: 'complete', mode: 'model', summary: 'Mend the evals.', gaps: [] });
  expect(placesOf(json.findings)).toEqual(['new.js:1', 'src/f000.js:2', 'src/f003.js:2']);
  expect(json.findings.map(({ status }) => status)).toEqual(['confirmed', 'confirmed', 'confirmed']);
  expect(statusesOf(json)).toMatchObject({ 'logo.png': 'excluded', 'new.js': 'reviewed', 'src/f001.js': 'reviewed' });
  expect(json.usage).toMatchObject({ calls: 5, reusedCalls: 0, costUsd: null });

  const markdown = await muster('report', json.run.slice(0, 3), '--format', 'md', '--fail-on', 'critical');
  expect(markdown).toMatchObject({ code: 0, stdout: expect.stringContaining('return eval(input);') });
  expect((await muster('list', '--json')).json).toMatchObject([{ run: json.run, status: 'complete', findings: 3 }]);
});

test('an invented quote goes back to the model, and never becomes a finding', async () => {
  const repository = tempRepository({
    'stubborn.js': 'eval(a);\n',
    'sorry.js': 'ok();\neval(b);\n',
    'silent.js': 'ok();\n',
  });
  const { muster, model } = await setUp((request) => {
    if (request.role !== 'auditor') return honestModel(request);
    const [{ path }] = request.files;
    const lies = path === 'stubborn.js' || request.turn === 0;
    const findings = lies ? [claim(path, 1, 'eval(invented)')] : flawsIn(request);
    if (path === 'stubborn.js' && request.turn === 0) findings.push(claim(path, 7, 'eval(a)', { title: 'True' }));
    return call('submit_result', { summary: 'Read.', findings });
  });

  const { code, json, stdout } = await muster(
    'audit',
    repository,
    '--playbook',
    playbookFile(),
    '--unit-files',
    '1',
    '--json',
  );

  expect(code).toBe(0);
  expect(placesOf(json.findings)).toEqual(['sorry.js:2', 'stubborn.js:1']);
  expect(json.dropped.map(({ by, reason }) => [by, reason]).sort()).toEqual([
    ['evidence', 'the quote is not in silent.js'],
    ['evidence', 'the quote is not in stubborn.js'],
  ]);
  expect(stdout).not.toContain('invented');
  const retry = model.requests.find((request) => isAuditOf(request, 'sorry.js') && request.turn === 1);
  expect(JSON.parse(retry.toolOutputs[0])).toMatchObject({ code: 'unproven', retryable: true });
});

test('each rule match and each finding ends with a disposition', async () => {
  const repository = tempRepository({
    'a.js': 'eval(taken);\neval(dismissed);\neval(ignored);\neval(refuted);\neval(unsure);\n',
  });
  const { muster } = await setUp((request) => {
    if (request.role === 'lead') return honestModel(request);
    if (request.role === 'auditor') {
      const [id] = /F-\w+(?=.*a\.js:2)/.exec(request.brief);
      const findings = flawsIn(request).filter(({ evidence }) => ![2, 3].includes(evidence[0].startLine));
      return call('submit_result', { findings, dismissed: [{ id, reason: 'A constant.' }] });
    }
    const verdictOf = (id) =>
      /eval\((refuted|unsure)/.exec(request.brief.split(`<finding id="${id}"`)[1].split('</finding')[0])?.[1];
    const verdicts = request.findingIds.map((id) => ({ id, verdict: verdictOf(id) ?? 'confirmed', reason: 'Traced.' }));
    return call('submit_verdicts', { verdicts });
  });
  const playbook = playbookFile(`${PLAYBOOK}    rules: [{ id: call, regex: 'eval\\(' }]\n`);

  const { json } = await muster('audit', repository, '--playbook', playbook, '--json');

  expect(json.findings.map(({ evidence, status, sources }) => [evidence[0].quote, status, sources.length])).toEqual([
    ['eval(taken);', 'confirmed', 2],
    ['eval(ignored);', 'confirmed', 1],
    ['eval(unsure);', 'unverified', 2],
  ]);
  expect(json.dropped.map(({ evidence, by }) => [evidence[0].quote, by])).toEqual([
    ['eval(dismissed);', 'auditor'],
    ['eval(refuted);', 'verifier'],
  ]);
});

test('the lead has open questions followed up for a bounded number of rounds, and cites only what exists', async () => {
  const repository = tempRepository({ 'route.js': 'run(request.body);\n', 'run.js': 'const run = (x) => eval(x);\n' });
  const { muster, model } = await setUp((request) => {
    if (request.role === 'verifier') return honestModel(request);
    if (request.role === 'lead') {
      if (request.turn === 0) return call('submit_decision', { summary: 'See F-0123456789.' });
      const settles = request.brief.match(/Q-\w+/g) ?? [];
      const question = `Question ${request.brief.match(/^- Question/gm)?.length ?? 0}?`;
      return call('submit_decision', {
        summary: 'Never satisfied.',
        followUps: [{ question, paths: ['run.js'], settles }],
      });
    }
    if (request.brief.includes('# Your question'))
      return call('submit_result', { summary: 'It evaluates.', findings: flawsIn(request) });
    return call('submit_result', { summary: 'Read.', openQuestions: ['What does run do?'] });
  });

  const { code, json } = await muster('audit', repository, '--playbook', playbookFile(), '--json');

  expect(code).toBe(0);
  expect(json.followUps.map(({ question }) => question)).toEqual(['Question 0?', 'Question 1?']);
  expect(json.openQuestions.map(({ question }) => question)).toEqual(['Question 2?']);
  expect(json.findings).toMatchObject([{ status: 'confirmed', sources: [expect.any(String), expect.any(String)] }]);
  expect(json.summary).toBe('Never satisfied.');
  expect(model.requests.findLast(({ role }) => role === 'lead').toolOutputs[0]).toContain(
    'No finding has the id F-0123456789',
  );
});

test('a secret reaches neither the model nor the store, and is still found; an excluded file cannot be read', async () => {
  const secret = 'zq8Vw3Kp0LmN7xTb5RcY1dHs';
  const repository = tempRepository({
    '.env': `API_TOKEN=${secret}\n`,
    'app.js': 'start();\n',
    'private.txt': 'for my eyes\n',
  });
  const { muster, model, env } = await setUp((request) => {
    if (request.role !== 'auditor' || request.turn > 0) return honestModel(request);
    const calls = [
      call('search', { pattern: 'TOKEN|eyes' }),
      call('read_file', { path: '.env' }),
      call('read_file', { path: 'private.txt' }),
    ];
    return { calls: calls.flatMap((one) => one.calls) };
  });

  const { json, stdout } = await muster('audit', repository, '--exclude', 'private.txt', '--json');

  expect(json.findings).toMatchObject([{ check: 'hardcoded-secret', evidence: [{ path: '.env' }] }]);
  const sent = JSON.stringify(model.requests.map(({ body }) => body));
  expect(sent).toContain('API_TOKEN=MASKED_24_CHARS');
  expect(sent).not.toContain('for my eyes');
  const paths = readdirSync(env.MUSTER_STORE, { recursive: true }).map((path) => join(env.MUSTER_STORE, path));
  const stored = paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
  expect([sent, stdout, ...stored].filter((text) => text.includes(secret))).toEqual([]);
});

test('with no model, rules run alone and say so', async () => {
  const { muster } = await setUp();

  const { code, stdout } = await muster('audit', 'examples/shop/project');
  const { json } = await muster('report', 'last', '--json');

  expect(code).toBe(0);
  expect(stdout).toContain('No model was used');
  expect(json).toMatchObject({ mode: 'rules', status: 'complete', usage: { calls: 0 } });
  expect(new Set(json.findings.map(({ status }) => status))).toEqual(new Set(['candidate']));
  expect(json.findings.map(({ check }) => check)).toContain('sql-injection');
  expect(new Set(Object.values(statusesOf(json)))).toEqual(new Set(['scanned']));
});
