import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusesOf } from '../support/audit.ts';
import {
  addingUnit,
  coupledProject,
  edit,
  migrationFile,
  onBranch,
  ownPath,
  ownPaths,
  renewingModel,
  submit,
  together,
} from '../support/migration.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const CALLERS = [...'abcdefghijkl'].map((name) => `app/${name}.js`);
const GOAL = ['--goal', 'Give area() a second parameter, unit.', '--test', 'node check.mjs'];
const migrated = (report) =>
  Object.entries(statusesOf(report)).flatMap(([path, status]) => (status === 'migrated' ? path : []));
const migratorsOf = (model) => model.requests.filter(({ role }) => role === 'migrator');

test('a function and its callers are one change, whose plan can be kept and run again', async () => {
  const repository = tempRepository(coupledProject(CALLERS));
  const { muster, model } = await setUp(addingUnit);

  const first = await muster('migrate', repository, ...GOAL, '--exclude', 'check.mjs', '--json');

  expect(migrated(first.json)).toEqual([...CALLERS, 'lib/area.js']);
  expect(model.requests.map((request) => (request.isPlan ? 'planner' : request.role))).toEqual([
    'planner',
    'migrator',
    'lead',
  ]);

  const folder = tempFolder({ 'plan.yaml': (await muster('show', 'last', 'plan')).stdout });
  const again = await muster('migrate', repository, '--playbook', join(folder, 'plan.yaml'), '--fresh', '--json');

  expect(migrated(again.json)).toEqual(migrated(first.json));
  expect(model.requests.filter(({ isPlan }) => isPlan)).toHaveLength(1);
});

test('a plan is reviewed and sent back, and what is wrong in it is set aside with its reason', async () => {
  const repository = tempRepository({ 'a.txt': 'old\n', 'b.txt': 'old\n', 'c.txt': 'old\n' });
  const { muster, model } = await setUp((request) => {
    if (!request.isPlan) return renewingModel(request);
    if (!request.brief.includes('Leave c out.')) return call('submit_decision', { files: ['*.txt'] });
    return call('submit_decision', {
      files: ['a.txt', 'b.txt', 'gone.txt'],
      order: [
        { files: ['a.txt'], after: ['b.txt'] },
        { files: ['b.txt'], after: ['a.txt'] },
      ],
      rewrites: [
        { regex: '(', fix: '' },
        { regex: 'old', fix: 'new' },
      ],
    });
  });

  const launched = await muster('migrate', repository, '--goal', 'Renew.', '--test', 'true', '--review-plan', '--json');
  expect(launched.json.actions).toMatchObject([{ kind: 'follow_plan', status: 'requested' }]);
  await muster('revise', 'last', 'a1', '--note', 'Leave c out.');
  const { warnings, text } = (await muster('show', 'last', 'a2', '--json')).json;
  const { json } = await muster('approve', 'last', 'a2', '--json');

  expect(warnings.join('\n')).toMatch(/rewrite.*\(.*gone.txt, since no file.*cycle: b.txt after a.txt/s);
  expect(text).toContain('1. b.txt\n2. a.txt');
  expect(migrated(json)).toEqual(['a.txt', 'b.txt']);
  expect(migratorsOf(model)).toEqual([]);
});

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: these are source code
test('with no model, a rename is planned from its sentence, and a dry run shows it', async () => {
  const repository = tempRepository({
    'a.js': 'export function area() {}\n',
    'b.js': "import { area } from './area';\nx.area(subarea, 'area', `${area}`);\n",
    'CHANGELOG.md': 'area\n',
  });
  const { muster } = await setUp();
  const launch = ['migrate', repository, '--goal', 'Rename area to surface', '--test', 'true'];

  expect((await muster(...launch, '--dry-run')).stdout).toContain(
    "+import { surface } from './area';\n+x.surface(subarea, 'area', `${surface}`);",
  );
  expect(migrated((await muster(...launch, '--json')).json)).toEqual(['a.js', 'b.js']);
});

// biome-ignore-end lint/suspicious/noTemplateCurlyInString: these are source code

test('units that need each other are joined with their edits, and a kill then repeats nothing', async () => {
  const repository = tempRepository(coupledProject(CALLERS.slice(0, 3)));
  let isHanging = true;
  const { start, muster, model } = await setUp((request) => {
    if (request.role === 'lead' || request.turn > 0) return request.role === 'lead' ? addingUnit(request) : submit;
    if (ownPaths(request).length === 1)
      return together(edit(ownPath(request), '(side)', '(side, unit) /* kept */'), submit);
    return isHanging ? hang(request) : addingUnit(request);
  });
  const playbook = migrationFile({ files: ['*.js'], done: undefined, test: 'node check.mjs' });

  const host = start('migrate', repository, '--playbook', playbook);
  await until(() => migratorsOf(model).some((request) => ownPaths(request).length > 1));
  await host.kill();
  isHanging = false;
  const before = model.requests.length;
  const { json } = await muster('resume', 'last', '--json');
  await muster('approve', 'last', 'a1');

  expect(migrated(json)).toHaveLength(4);
  expect(model.requests.slice(before).map(({ role }) => role)).toEqual(['migrator', 'lead']);
  expect(onBranch(repository, 'lib/area.js')).toContain('/* kept */');
  expect((await muster('replay', 'last')).code).toBe(0);
});

test('a unit whose test fails in a later one waits for it, and costs no call', async () => {
  const repository = tempRepository({ 'a.txt': 'old\n', 'b.txt': 'old z\n', 'c.txt': 'old z\n', 'z.txt': 'old\n' });
  const { muster, model } = await setUp(renewingModel);
  const check = "if grep -q z {files} && grep -q old z.txt; then echo 'Error: at z.txt:1'; exit 1; fi";
  const playbook = migrationFile({ rewrites: [{ regex: 'old', fix: 'new' }], test: check });

  const { json } = await muster('migrate', repository, '--playbook', playbook, '--json');

  expect(migrated(json)).toHaveLength(4);
  expect(json.openQuestions).toEqual([]);
  expect(migratorsOf(model)).toEqual([]);
});

test('a kill during planning repeats only the call that was in flight', async () => {
  const repository = tempRepository(coupledProject(CALLERS.slice(0, 2)));
  let isHanging = true;
  const { start, muster, model } = await setUp((request) => {
    if (request.isPlan && request.turn === 0) return call('read_file', { path: 'lib/area.js' });
    return request.isPlan && isHanging ? hang(request) : addingUnit(request);
  });

  const host = start('migrate', repository, ...GOAL, '--exclude', 'check.mjs');
  await until(() => model.requests.length === 2);
  await host.kill();
  isHanging = false;
  const { json } = await muster('resume', 'last', '--json');

  expect(migrated(json)).toHaveLength(3);
  expect(model.requests.filter(({ isPlan }) => isPlan).map(({ turn }) => turn)).toEqual([0, 1, 1]);
  expect((await muster('replay', 'last')).code).toBe(0);
});

test('learned rewrites do most files, give way where they break the test, and survive a kill', async () => {
  const paths = Array.from({ length: 30 }, (_, index) => `${index + 10}.js`);
  const files = Object.fromEntries(paths.map((path) => [path, `oldLog(${path.slice(0, 2)});\n`]));
  const repository = tempRepository({ ...files, 'odd.js': 'oldLog(odd);\n' });
  let isHanging = true;
  const { start, muster, model } = await setUp((request) => {
    if (request.role === 'lead') return renewingModel(request);
    const path = ownPath(request);
    if (path === 'odd.js' && isHanging) return hang(request);
    return together(edit(path, 'oldLog', path === 'odd.js' ? 'log.warn' : 'log.info'), submit);
  });
  const playbook = migrationFile({
    files: ['*.js'],
    done: { absent: ['oldLog'] },
    test: "! grep -HF 'log.info(odd)' {files}",
  });

  const host = start('migrate', repository, '--playbook', playbook);
  await until(() => migratorsOf(model).some((request) => ownPath(request) === 'odd.js'));
  await host.kill();
  isHanging = false;
  const { json } = await muster('resume', 'last', '--json');
  const shown = (await muster('show', 'last', 'a1', '--json')).json;
  await muster('approve', 'last', 'a1');

  const asked = migratorsOf(model)
    .map(ownPath)
    .filter((path) => path !== 'odd.js');
  expect(migrated(json)).toHaveLength(31);
  expect(asked).toEqual([...new Set(asked)]);
  expect(asked.length).toBeLessThanOrEqual(6);
  expect(shown.files.filter(({ learned }) => learned)).toHaveLength(30 - asked.length);
  expect(shown.facts).toContainEqual(['Learned', expect.stringContaining('log.info(')]);
  expect(json.notices).toContain('Learned rewrites were set aside where they broke the test: odd.js.');
  expect(onBranch(repository, 'odd.js')).toBe('log.warn(odd);');
  expect((await muster('replay', 'last')).code).toBe(0);
});

test('of the units that stick at the same line, only one is paid for', async () => {
  const files = Object.fromEntries([...'bcdefg'].map((name) => [`${name}.txt`, `old two\n${name}\n`]));
  const { muster, model } = await setUp((request) => {
    if (request.role === 'lead') return renewingModel(request);
    const word = ownPath(request) === 'a.txt' ? 'one' : 'two';
    return together(call('rewrite', { regex: `old ${word}`, fix: word }), submit);
  });

  const repository = tempRepository({ 'a.txt': 'old one\n', ...files });
  const { json } = await muster('migrate', repository, '--playbook', migrationFile(), '--json');

  expect(migrated(json)).toHaveLength(7);
  expect(migratorsOf(model).map(ownPath)).toEqual(['a.txt', 'b.txt']);
});

test("a compiler's old errors and a failing test are listed, and held against no unit", async () => {
  const repository = tempRepository({
    'a.txt': 'old\n',
    'b.txt': 'old\n',
    'bad.txt': 'old\n',
    'legacy.txt': 'broken\n',
  });
  const { muster } = await setUp((request) =>
    request.role === 'migrator' && ownPath(request) === 'bad.txt'
      ? together(edit('bad.txt', 'old', 'broken'), submit)
      : renewingModel(request),
  );
  const check = `! grep -l broken *.txt | sed 's/$/(1,1): error TS1: It is broken./' | grep . && echo tests`;

  const { json } = await muster(
    'migrate',
    repository,
    '--playbook',
    migrationFile({ select: 'old', test: check }),
    '--json',
  );

  expect(statusesOf(json)).toMatchObject({ 'a.txt': 'migrated', 'b.txt': 'migrated', 'bad.txt': 'failed' });
  expect(json.tests.knownFailures).toEqual([expect.stringContaining('legacy.txt')]);
  expect(json.notices[0]).toContain('nothing shows that any test ran');
});

test('a test that already fails for no reason that can be read is told to the migrator and the user', async () => {
  const { muster, model } = await setUp(renewingModel);
  const playbook = migrationFile({ test: 'echo out of cheese; false' });

  const { json } = await muster('migrate', tempRepository({ 'a.txt': 'old\n' }), '--playbook', playbook, '--json');

  expect(json.notices).toContainEqual(expect.stringMatching(/fail on the untouched files too.*out of cheese/s));
  expect(migratorsOf(model)[0].brief).toContain('failed before the migration too');
});

test('rules have not done a unit that loses a test, and a syntax error that stops tsc excuses nothing', async () => {
  const repository = tempRepository({ 'a.py': 'old = test_a\n', 'b.py': 'old = test_b\n', 'c.py': 'old = test_c\n' });
  const { muster, model } = await setUp((request) =>
    request.role === 'lead' ? renewingModel(request) : together(edit(ownPath(request), 'new', 'new = test_b'), submit),
  );
  const rewrites = [{ regex: 'old( = test_b)?', fix: 'new' }];
  const list = `awk '$3 { print FILENAME "::" $3 " PASSED" }' *.py`;
  const stopped = `echo "z.ts(1,1): error TS1005: ';' expected."; false`;

  await muster('migrate', repository, '--playbook', migrationFile({ files: ['*.py'], rewrites, test: list }));
  const asked = migratorsOf(model).map(ownPath);
  const { json } = await muster(
    'migrate',
    repository,
    '--playbook',
    migrationFile({ files: ['*.py'], rewrites, test: stopped }),
    '--no-model',
    '--json',
  );

  expect(asked).toEqual(['b.py']);
  expect(migrated(json)).toEqual([]);
});

test('a test that hangs meets its own limit, and other units start meanwhile', async () => {
  const gate = tempFolder();
  const repository = tempRepository(Object.fromEntries([...'abcdefghi'].map((name) => [`${name}.txt`, 'old\n'])));
  const { muster } = await setUp(async (request) => {
    const path = request.role === 'migrator' && ownPath(request);
    if (path === 'i.txt') writeFiles(gate, { open: '' });
    return path ? together(call('write_file', { path, content: `new ${path}\n` }), submit) : renewingModel(request);
  });
  const waits = `if grep -q 'new b' {files}; then until test -e ${gate}/open; do sleep 0.1; done; fi`;
  const hangs = "if grep -q 'new i' {files}; then sleep 600; fi";
  const playbook = migrationFile({ test: `${waits}; ${hangs}`, timeout: '1h', timeouts: { test: '8s' } });

  const { json } = await muster('migrate', repository, '--playbook', playbook, '--no-sandbox', '--json');

  expect(migrated(json)).toHaveLength(8);
  expect(json.coverage.files).toContainEqual(
    expect.objectContaining({ path: 'i.txt', reason: expect.stringContaining('timed out') }),
  );
});

test('the lead is asked before a run pauses on failures, and its follow-up saves the run', async () => {
  const repository = tempRepository({ ...Object.fromEntries([...'abcdefg'].map((name) => [`${name}.txt`, 'old\n'])) });
  const { muster } = await setUp((request) => {
    const stuck = [...'bcde'].map((name) => `${name}.txt`);
    if (request.role === 'lead') {
      const followUps = request.brief.includes('What should be done?')
        ? [{ question: 'Try harder.', paths: stuck }]
        : [];
      return call('submit_decision', { summary: 'Done.', followUps });
    }
    const isStuck = stuck.includes(ownPath(request)) && !request.brief.includes('Try harder.');
    return isStuck ? submit : together(...ownPaths(request).map((path) => edit(path, 'old', 'new')), submit);
  });

  const { json } = await muster('migrate', repository, '--playbook', migrationFile(), '--json');

  expect(json.status).toBe('waiting');
  expect(migrated(json)).toHaveLength(7);
});

test('what cannot work is refused with the commands that the project suggests', async () => {
  const manifest = '{ "dependencies": { "left-pad": "1" } }';
  const repository = tempRepository({
    'package.json': manifest,
    'yarn.lock': '',
    'a.test.js': "require('left-pad'); test('old')\n",
  });
  const { muster, model } = await setUp(renewingModel);
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

  expect(await muster('migrate', repository, '--goal', 'Renew.')).toMatchObject(refusal("--test 'yarn test'"));
  expect(await muster('migrate', repository, '--goal', 'Renew.', '--test', 'node a.test.js')).toMatchObject(
    refusal("yarn.lock suggests: --setup 'yarn install --frozen-lockfile'"),
  );
  expect(await muster('migrate', repository, '--playbook', 'commonjs-to-esm')).toMatchObject(
    refusal('is written for npm'),
  );
  expect(model.requests).toEqual([]);
});
