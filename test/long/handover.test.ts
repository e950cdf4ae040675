import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packageRoot } from '../../src/contracts/package.ts';
import { flawsIn, honestModel, playbookFile } from '../support/audit.ts';
import { call, useMuster } from '../support/muster.ts';
import { run } from '../support/package.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const GUARD = 'if (!isNumber(text)) return;';

test('a finding that is not reported again is fixed by a quote, or still there, and keeps its first day', async () => {
  const names = ['guarded', 'missed', 'silent', 'untouched'];
  const repository = tempRepository(Object.fromEntries(names.map((name) => [`${name}.js`, `eval(${name});\n`])));
  let isLater = false;
  const { muster, model } = await setUp((request) => {
    if (isLater && request.role === 'auditor') return call('submit_result', { summary: 'Nothing.' });
    if (!isLater || request.role === 'lead') return honestModel(request);
    const quotes = { 'guarded.js': ['refuted', GUARD], 'missed.js': ['confirmed', 'eval(renamed)'] };
    const verdicts = [...request.brief.matchAll(/<finding id="([^"]+)".*?evaluated in (\S+)/gs)].map(([, id, path]) => {
      const [verdict = 'confirmed', quote] = quotes[path] ?? [];
      return { id, verdict, reason: 'I looked.', evidence: quote ? [{ path, quote }] : [] };
    });
    return call('submit_verdicts', { verdicts });
  });
  const audit = (...flags) => muster('audit', repository, '--playbook', playbookFile(), '--json', ...flags);
  const first = (await audit('--id', 'first')).json;
  const baseline = join(tempFolder(), 'first.json');
  writeFileSync(
    baseline,
    JSON.stringify({ ...first, findings: first.findings.map((each) => ({ ...each, firstSeen: '2020-02-02' })) }),
  );
  writeFiles(repository, {
    'guarded.js': `${GUARD}\neval(guarded);\n`,
    'missed.js': '\neval(renamed);\n',
    'silent.js': 'eval(silent);\n\n',
  });
  isLater = true;

  const { code, json } = await audit('--baseline', baseline, '--fail-on', 'high', '--id', 'second');

  const fatesOf = ({ findings }) => Object.fromEntries(findings.map(({ evidence, fate }) => [evidence[0].path, fate]));
  expect(code).toBe(0);
  expect(fatesOf(json.comparison)).toEqual({
    'guarded.js': 'fixed',
    'missed.js': 'persisting',
    'silent.js': 'not_rechecked',
    'untouched.js': 'not_rechecked',
  });
  expect(json.findings).toMatchObject([{ firstSeen: '2020-02-02', evidence: [{ path: 'missed.js', startLine: 2 }] }]);
  expect(model.requests.findLast(({ role }) => role === 'verifier').findingIds).toHaveLength(3);
  expect(fatesOf((await muster('diff', 'first', 'second', '--json')).json)).toEqual(fatesOf(json.comparison));
  expect((await muster('report', 'second')).stdout).toContain(`guarded.js:1: ${GUARD}`);
  expect((await muster('replay', 'second')).code).toBe(0);
});

test('a finding whose file is gone is looked for in the files that are new', async () => {
  const repository = tempRepository({ 'a.js': 'eval(a);\n' });
  const { muster } = await setUp((request) => {
    if (request.role === 'auditor' && request.brief.includes('b.js'))
      return call('submit_result', { summary: 'Nothing.' });
    if (!request.brief.includes('new or have changed\nb.js')) return honestModel(request);
    const evidence = [{ path: 'b.js', quote: 'eval(b)' }];
    return call('submit_verdicts', {
      verdicts: [{ id: request.findingIds[0], verdict: 'confirmed', reason: 'Moved.', evidence }],
    });
  });
  const audit = async (...flags) =>
    (await muster('audit', repository, '--playbook', playbookFile(), '--json', ...flags)).json;
  const [{ id }] = (await audit()).findings;
  runGit(repository, 'mv', 'a.js', 'b.js');
  writeFiles(repository, { 'b.js': 'eval(b);\n' });

  expect((await audit('--baseline', 'last')).findings).toMatchObject([
    { id, fate: 'persisting', evidence: [{ path: 'b.js' }] },
  ]);
});

test('an accepted risk holds until its day', async () => {
  const repository = tempRepository({ 'a.js': 'eval(a);\n' });
  const { muster } = await setUp(honestModel);
  const file = join(tempFolder(), 'dismissals.yaml');
  const audit = async (...flags) =>
    (await muster('audit', repository, '--playbook', playbookFile(), '--json', ...flags)).json;
  const [{ id }] = (await audit()).findings;
  const accept = (day) =>
    muster('dismiss', 'last', id, '--reason', 'Internal.', '--accept-risk', '--until', day, '--dismissals', file);

  for (const day of ['2020-01-01', '2999-02-30', 'soon'])
    expect(await accept(day)).toMatchObject({ code: 2, stderr: expect.stringContaining('YYYY-MM-DD') });
  await accept('2999-01-01');
  expect((await audit('--dismissals', file)).dropped).toMatchObject([
    { reason: expect.stringMatching(/^Accepted risk: Internal.*until 2999-01-01/) },
  ]);
  writeFileSync(file, readFileSync(file, 'utf8').replace('2999-01-01', '2020-01-01'));
  expect(await audit('--dismissals', file)).toMatchObject({
    findings: [{ id }],
    notices: [expect.stringContaining('lapsed')],
  });
});

test('findings carry owners and links, and a report can be cut down to one owner or one ticket', async () => {
  const repository = tempRepository({
    CODEOWNERS: '/shop/api/ @org/API\r\n',
    'shop/api/a (1).js': 'eval(a);\n',
    'shop/b.js': '\n',
  });
  runGit(repository, 'remote', 'add', 'origin', 'https://user:token@gitlab.example.com/org/mono.git');
  writeFiles(repository, { 'shop/b.js': 'eval(uncommitted);\n' });
  const { muster } = await setUp((request) => {
    if (request.role !== 'auditor') return honestModel(request);
    const findings = flawsIn(request).map((flaw) => ({
      ...flaw,
      fix: 'Parse it.',
      severity: flaw.title.includes('b.js') ? 'low' : 'high',
    }));
    return call('submit_result', { summary: 'Read.', findings });
  });
  const { findings } = (await muster('audit', join(repository, 'shop'), '--playbook', playbookFile(), '--json')).json;
  const idsBy = async (...flags) =>
    (await muster('report', 'last', '--json', ...flags)).json.findings.map(({ id }) => id);

  const url = `https://gitlab.example.com/org/mono/-/blob/${runGit(repository, 'rev-parse', 'HEAD')}/shop/api/a%20%281%29.js#L1-1`;
  expect(findings.map(({ owners, evidence }) => [owners, evidence[0].url])).toEqual([
    [['@org/API'], url],
    [[], undefined],
  ]);
  expect(await idsBy('--owner', 'org/api')).toEqual([findings[0].id]);
  expect(await idsBy('--severity', 'medium')).toEqual([findings[0].id]);
  expect((await muster('report', 'last', '--owner', 'nobody')).stdout).toContain('0 of 2 findings, by --owner nobody');
  expect((await muster('report', 'last', '--finding', 'F-none')).code).toBe(2);
  const ticket = (await muster('report', 'last', '--finding', findings[0].id, '--format', 'md')).stdout;
  expect(ticket).toMatch(/^# Input is evaluated.*Owners:\*\* `@org\/API`.*## How to fix it\n\nParse it\./s);
  expect(ticket).toContain(`](${url})`);
  expect(ticket).not.toContain('Usage');
});

test('a change outside the scope passes --since and the CI recipe, at no cost and with its reason', async () => {
  const repository = tempRepository({ 'a.js': 'eval(a);\n' });
  writeFiles(repository, { 'logo.png': Buffer.from([137, 80, 78, 71, 0, 0, 0, 0]) });
  commitAll(repository);
  const { muster, model, env } = await setUp(honestModel);
  const { steps } = parse(readFileSync(join(packageRoot, 'examples/ci/muster.yml'), 'utf8')).jobs.audit;
  const temp = tempFolder();
  const job = {
    RUN: 'ci',
    RUNNER_TEMP: temp,
    GITHUB_EVENT_NAME: 'pull_request',
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    GITHUB_OUTPUT: join(temp, 'output'),
  };
  const script = `muster() { "${process.execPath}" "${packageRoot}/dist/src/cli/main.js" "$@"; }\n${steps.find(({ id }) => id === 'audit').run}`;

  const { code, json } = await muster('audit', repository, '--since', 'HEAD~', '--fail-on', 'high', '--json');
  await run('bash', ['-eo', 'pipefail', '-c', script], { cwd: repository, env: { ...env, ...job } });

  expect([code, json.status]).toEqual([0, 'complete']);
  expect(json.summary).toMatch(/^Nothing in scope has changed since HEAD~.*logo.png/);
  expect(readFileSync(job.GITHUB_STEP_SUMMARY, 'utf8')).toContain('changes nothing in scope');
  expect(model.requests).toEqual([]);
});
