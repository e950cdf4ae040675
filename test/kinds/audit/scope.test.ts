import { expect, test } from 'vitest';
import { honestModel, PLAYBOOK, placesOf, playbookFile, statusesOf } from '../../support/audit.ts';
import { clientOf } from '../../support/history.ts';
import { call, useMuster } from '../../support/muster.ts';
import { commitAll, runGit, tempRepository, writeFiles } from '../../support/repository.ts';

const setUp = useMuster();
const PICTURE = 'iVBORw0KGgo'.repeat(5000);

test('rules and agents reach every place where code hides, and what cannot be read is a gap', async () => {
  const cell = { cell_type: 'code', source: ['x = 1\n', 'eval(x)'], outputs: [{ data: { 'image/png': PICTURE } }] };
  const repository = tempRepository({
    '.gitattributes': 'app/vendor/** -linguist-vendored\nhidden.js linguist-generated\n',
    'app/vendor/own.js': 'eval(a);\n',
    'bin/tool': '#!/usr/bin/env python3\neval(b)\n',
    'hidden.js': 'eval(c);\n',
    'logo.js': `const logo = "data:image/png;base64,${PICTURE}";\neval(d);\n`,
    'logo.png': Buffer.from([0x89, 0, 0, 0, 1]),
    'plot.ipynb': JSON.stringify({ cells: [cell], metadata: {}, nbformat: 4 }, null, 1),
    'too-large.js': 'f();\n'.repeat(500_000),
    'vendor/other.js': 'eval(e);\n',
  });
  const { env, model } = await setUp(honestModel);
  const { audit } = await clientOf(env);
  const expected = ['app/vendor/own.js:1', 'bin/tool:2', 'hidden.js:1', 'logo.js:2', 'plot.ipynb:7'];

  const { report } = await audit(repository);
  const playbook = playbookFile(`${PLAYBOOK}    rules: [{ pattern: eval($A) }]\n`);
  const byRules = await audit(repository, { playbook, model: false });

  expect(placesOf(report.findings).sort()).toEqual(expected);
  expect(placesOf(byRules.report.findings).sort()).toEqual(expected);
  expect(statusesOf(report)).toMatchObject({
    'logo.png': 'excluded',
    'too-large.js': 'failed',
    'vendor/other.js': 'excluded',
  });
  expect(report).toMatchObject({ status: 'incomplete', gaps: [expect.stringContaining('too-large.js')] });
  expect(model.requests.filter(({ brief }) => brief.includes(PICTURE))).toEqual([]);
  expect((await audit(repository, { exclude: ['too-large.js'] })).report.status).toBe('complete');
});

test('a change outside a sparse checkout fails the gate, and every format says how narrow the scope was', async () => {
  const repository = tempRepository({ 'in/a.js': 'f();\n', 'out/b.js': 'f();\n' });
  writeFiles(repository, { 'out/b.js': 'eval(x);\n' });
  const commit = commitAll(repository);
  runGit(repository, 'sparse-checkout', 'set', 'in');
  const { muster } = await setUp(honestModel);

  const flags = ['--playbook', playbookFile(), '--since', 'HEAD~', '--fail-on', 'high', '--json'];
  const { code, json } = await muster('audit', repository, ...flags);

  expect([code, placesOf(json.findings)]).toEqual([1, ['out/b.js:1']]);
  for (const format of ['text', 'md', 'html', 'sarif']) {
    const { stdout } = await muster('report', 'last', ...(format === 'text' ? [] : ['--format', format]));
    for (const fact of ['1 of 2 files', '--since HEAD~', commit.slice(0, 10), json.createdAt.slice(0, 10)])
      expect(stdout, format).toContain(fact);
  }
});

test('an agent is told that excluded files are hidden, not missing', async () => {
  const probes = [
    call('list_files', { glob: 'auth/**' }),
    call('search', { pattern: 'guard' }),
    call('read_file', { path: 'auth/guard.js' }),
  ];
  const { env, model } = await setUp((request) =>
    request.role === 'auditor' && request.turn === 0
      ? { calls: probes.flatMap(({ calls }) => calls) }
      : honestModel(request),
  );
  const repository = tempRepository({ 'a.js': 'f();\n', 'auth/guard.js': 'guard();\n' });
  await (await clientOf(env)).audit(repository, { exclude: ['auth/**'] });

  expect(model.requests[1].toolOutputs).toEqual(probes.map(() => expect.stringContaining('hidden')));
  expect(model.requests[1].toolOutputs.join()).not.toContain('guard()');
});
