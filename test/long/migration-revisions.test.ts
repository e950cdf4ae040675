import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusesOf } from '../support/audit.ts';
import {
  branchesOf,
  edit,
  migrationFile,
  onBranch,
  ownPath,
  renewingModel,
  submit,
  together,
} from '../support/migration.ts';
import { call, until, useMuster } from '../support/muster.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const changedOn = (repository, branch) => runGit(repository, 'diff', '--name-only', `main...${branch}`).split('\n');

test('--only and --except narrow a change with no model, and each ends in a new, tested action', async () => {
  const repository = tempRepository({ 'a/x.txt': 'old\n', 'a/y.txt': 'old\n', 'b/z.txt': 'old\n' });
  const { muster, model } = await setUp(renewingModel);
  await muster('migrate', repository, '--playbook', migrationFile({ finalTest: 'grep new a/x.txt' }));
  const calls = model.requests.length;

  const idle = await muster('revise', 'last', 'a1', '--only', 'c/**');
  const empty = await muster('revise', 'last', 'a1', '--except', '*.txt');
  await muster('revise', 'last', 'a1', '--only', 'a/**');
  const { json } = await muster('revise', 'last', 'a2', '--except', 'y.txt', '--json');
  const approved = await muster('approve', 'last', 'a3');

  expect([idle.code, empty.code, approved.code]).toEqual([2, 2, 0]);
  expect(new Set(json.actions.map(({ digest }) => digest)).size).toBe(3);
  expect(json.tests.status).toBe('passed');
  expect(changedOn(repository, 'muster/renew')).toEqual(['a/x.txt']);
  expect(model.requests).toHaveLength(calls);
});

test('a note can have a file put back, by a migrator that sees what was changed', async () => {
  const repository = tempRepository({ 'a.txt': 'old\n', 'config.txt': 'old\n' });
  const { muster, model } = await setUp((request) => {
    if (request.role === 'lead' || !request.brief.includes('Leave config.txt out')) return renewingModel(request);
    return together(call('revert_file', { path: 'config.txt' }), submit);
  });
  await muster('migrate', repository, '--playbook', migrationFile());

  const { json } = await muster('revise', 'last', 'a1', '--note', 'Leave config.txt out', '--json');

  expect(statusesOf(json)).toEqual({ 'a.txt': 'migrated', 'config.txt': 'excluded' });
  expect(model.requests.find(({ role }) => role === 'lead').brief).toMatch(/config.txt: Renewed.*-old\n\+new/s);
  expect(model.requests.findLast(({ role }) => role === 'migrator').brief).toContain('-old\n+new');
});

test('a moved base is told; a rebase asks a model only for what conflicts or is new, also after a kill', async () => {
  const text = (first, last = 'end') => `${first}\n1\n2\n3\n4\n${last}\n`;
  const repository = tempRepository(
    Object.fromEntries(['same', 'merges', 'clash', 'gone'].map((name) => [`${name}.txt`, text('old')])),
  );
  const gate = join(tempFolder({ open: '' }), 'open');
  // No two of its edits are alike, so nothing is learned.
  const { muster, start, model } = await setUp((request) =>
    request.role === 'lead'
      ? renewingModel(request)
      : together(edit(ownPath(request), 'old', `new ${ownPath(request)}`), submit),
  );
  const finalTest = `until test -e ${gate}; do touch ${gate}.waits; sleep 0.1; done`;
  await muster('migrate', repository, '--playbook', migrationFile({ finalTest }), '--no-sandbox');
  rmSync(join(repository, 'gone.txt'));
  writeFiles(repository, {
    'merges.txt': text('old', 'theirs'),
    'clash.txt': text('old theirs'),
    'added.txt': 'old\n',
  });
  const tip = commitAll(repository);
  const calls = model.requests.length;

  expect((await muster('show', 'last', 'a1')).stdout).toMatch(/conflict.*clash.txt/s);
  rmSync(gate);
  const host = start('revise', 'last', 'a1', '--rebase');
  await until(() => existsSync(`${gate}.waits`));
  await host.kill();
  writeFileSync(gate, '');
  await muster('resume', 'last');
  const approved = await muster('approve', 'last', 'a2');

  expect(approved.code).toBe(0);
  expect(runGit(repository, 'merge-base', 'main', 'muster/renew')).toBe(tip);
  expect(['same', 'merges', 'clash', 'added'].map((name) => `${onBranch(repository, `${name}.txt`)}\n`)).toEqual([
    text('new same.txt'),
    text('new merges.txt', 'theirs'),
    text('new clash.txt theirs'),
    'new added.txt\n',
  ]);
  expect(model.requests.slice(calls).map(ownPath).sort()).toEqual(['added.txt', 'clash.txt']);
  expect(readFileSync(join(repository, 'same.txt'), 'utf8')).toBe(text('old'));
  expect((await muster('replay', 'last')).code).toBe(0);
});

test('--split gives each owner a branch that passes alone, and joins those that cannot', async () => {
  const repository = tempRepository({
    '.github/CODEOWNERS': '\uFEFF# Teams\r\n/api/ @org/api\r\n/web/ @org/web\r\n/docs/ @org/docs\r\n',
    ...Object.fromEntries(['api', 'web', 'docs', 'tools'].map((folder) => [`${folder}/a.txt`, 'old\n'])),
  });
  const { muster } = await setUp();
  const playbook = migrationFile({ rewrites: [{ regex: 'old', fix: 'new' }], finalTest: 'cmp api/a.txt web/a.txt' });

  const { json } = await muster('migrate', repository, '--playbook', playbook, '--split', 'owners', '--json');
  for (const { id } of json.actions) await muster('approve', 'last', id);

  const branches = branchesOf(repository).filter((name) => name !== 'main');
  expect(Object.fromEntries(branches.map((name) => [name, changedOn(repository, name)]))).toEqual({
    'muster/renew-org-api-org-web': ['api/a.txt', 'web/a.txt'],
    'muster/renew-org-docs': ['docs/a.txt'],
    'muster/renew-unowned': ['tools/a.txt'],
  });
});

test('commonjs-to-esm takes a small package to a branch that runs, with no model', async () => {
  const repository = tempRepository({
    'package.json': '{ "name": "shapes", "main": "lib/index.js", "scripts": { "test": "node --test" } }\n',
    '.eslintrc.js': 'module.exports = {};\n',
    'lib/index.js': "const square = require('./square');\nexports.area = (side) => square(side);\n",
    'lib/square.js': "'use strict';\nmodule.exports = (n) => n * n;\n",
    'bin/area': "#!/usr/bin/env node\nconst { area } = require('../lib');\nprocess.exit(area(2));\n",
    'a b.test.js':
      "const shapes = require('./');\nconst test = require('node:test');\ntest('area', () => shapes.area(2));\n",
  });
  const { muster } = await setUp();

  const { json } = await muster('migrate', repository, '--playbook', 'commonjs-to-esm', '--json');
  await muster('approve', 'last', 'a1');

  const on = (path) => onBranch(repository, path, 'muster/commonjs-to-esm');
  expect(json.tests).toMatchObject({ status: 'passed', comparison: { before: 1, after: 1, lost: [] } });
  expect(on('a b.test.js')).toContain("import * as shapes from './lib/index.js';");
  expect(on('lib/index.js')).toContain("import square from './square.js';");
  expect(on('bin/area')).toContain("import { area } from '../lib/index.js';");
  expect(on('.eslintrc.cjs')).toBe('module.exports = {};');
});
