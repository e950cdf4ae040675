import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Report } from '../../src/contracts/report.ts';
import { statusesOf } from '../support/audit.ts';
import {
  branchesOf,
  edit,
  fingerprintOf,
  migrationFile,
  onBranch,
  ownPath,
  renewingModel,
  submit,
  together,
} from '../support/migration.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { commitAll, initRepository, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();

test('the example goes from launch to an approved branch with no model, touching nothing before the approval', async () => {
  const repository = tempFolder();
  const project = join(repository, 'packages/é "orders"');
  cpSync('examples/logger/project', project, { recursive: true });
  chmodSync(join(project, 'src/cart.js'), 0o755);
  initRepository(repository);
  writeFiles(repository, { '.git/hooks/reference-transaction': '#!/bin/sh\ntouch hook-ran\n' });
  chmodSync(join(repository, '.git/hooks/reference-transaction'), 0o755);
  writeFiles(project, { 'src/money.js': 'not committed\n' });
  const before = fingerprintOf(repository);
  const { muster } = await setUp();

  const launched = await muster('migrate', project, '--playbook', 'examples/logger/playbook.yaml', '--json');
  const [shown, patch] = await Promise.all([muster('show', 'last', 'a1'), muster('show', 'last', 'a1', '--patch')]);

  expect(launched.code).toBe(4);
  expect(launched.stderr).toContain(`muster approve ${launched.json.run} a1`);
  expect(Report.parse(launched.json)).toMatchObject({
    status: 'waiting',
    actions: [{ id: 'a1', kind: 'create_branch', status: 'requested' }],
    tests: { status: 'passed', comparison: { before: 2, after: 2, lost: [] } },
  });
  expect(shown.stdout).toMatch(
    /! src\/old-log.js: file deleted.*1 uncommitted change.*2 files changed without a model/s,
  );
  expect(fingerprintOf(repository)).toBe(before);

  const approved = await muster('approve', 'last', 'a1', '--by', 'release bot', '--json');

  expect(approved.code).toBe(0);
  expect(approved.json.actions).toMatchObject([
    { status: 'done', decision: { decision: 'approve', by: 'release bot' } },
  ]);
  expect(runGit(repository, 'log', '--format=%s', 'main..muster/new-logger').split('\n')).toHaveLength(2);
  expect(existsSync(join(repository, 'hook-ran'))).toBe(false);
  execFileSync('git', ['apply', '--cached'], { cwd: repository, input: patch.stdout });
  expect(runGit(repository, 'write-tree')).toBe(runGit(repository, 'rev-parse', 'muster/new-logger^{tree}'));
  expect(runGit(project, 'ls-files', '--stage', 'src/cart.js')).toMatch(/^100755/);
});

test('the harness judges each unit; the lead grants a follow-up; a kill in mid-edit loses and repeats nothing', async () => {
  const files = {
    'a.txt': 'old\n',
    'fine.txt': 'new\n',
    'liar.txt': 'old\n',
    'needy.txt': 'old\n',
    'slow.txt': 'old x\n',
    'words.md': 'old\n',
  };
  const repository = tempRepository(files);
  let isHanging = true;
  const { start, muster, model } = await setUp((request) => {
    if (request.role === 'lead') {
      const followUps = request.brief.includes('I need words.md')
        ? [{ question: 'Do both.', paths: ['needy.txt', 'words.md'] }]
        : [];
      return call('submit_decision', { summary: 'Done.', followUps });
    }
    if (request.brief.includes('Do both.'))
      return together(edit('needy.txt', 'old', 'new'), edit('words.md', 'old', 'new'), submit);
    const path = ownPath(request);
    if (path === 'liar.txt') return request.turn === 0 ? together(edit(path, 'old', 'broken'), submit) : submit;
    if (path === 'needy.txt') {
      const givingUp = {
        skipped: [{ path, reason: 'It names words.md.' }],
        openQuestions: ['I need words.md changed.'],
      };
      return request.turn === 0 ? edit('words.md', 'old', 'new') : call('submit_result', givingUp);
    }
    if (path === 'slow.txt' && request.turn === 0) return edit(path, 'x', 'x x');
    return path === 'slow.txt' && isHanging ? hang(request) : renewingModel(request);
  });
  const askedFor = (path) =>
    model.requests.filter((request) => request.role === 'migrator' && ownPath(request) === path);

  const host = start('migrate', repository, '--playbook', migrationFile());
  await until(() => askedFor('slow.txt').length === 2);
  await host.kill();
  isHanging = false;
  const { code, json } = await muster('resume', 'last', '--json');

  expect(code).toBe(4);
  expect(statusesOf(json)).toEqual({
    'a.txt': 'migrated',
    'fine.txt': 'unchanged',
    'liar.txt': 'failed',
    'needy.txt': 'migrated',
    'slow.txt': 'migrated',
    'words.md': 'migrated',
  });
  expect(askedFor('fine.txt')).toEqual([]);
  expect(askedFor('liar.txt')[0].brief).toContain('--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-old\n+new');
  // By turn, since a call that the kill found in flight is made again.
  const toldAfterFirst = (path) => askedFor(path).find(({ turn }) => turn === 1).toolOutputs;
  expect(JSON.parse(toldAfterFirst('liar.txt')[1]).message).toContain('liar.txt:broken');
  expect(JSON.parse(toldAfterFirst('needy.txt')[0]).code).toBe('outside_unit');
  expect(json.openQuestions.map(({ question }) => question)).toEqual([
    expect.stringMatching(/^liar.txt failed: it failed in the same way twice/),
  ]);
  expect(json.artifacts.map(({ name }) => name)).toContain('best patch for liar.txt');

  expect((await muster('approve', 'last', 'a1')).code).toBe(3);
  expect(['slow.txt', 'liar.txt', 'words.md'].map((path) => onBranch(repository, path))).toEqual([
    'new x x',
    'old',
    'new',
  ]);
});

test('units that break the final test are found, then repaired or left out; a lost test heads the approval', async () => {
  const repository = tempRepository(
    Object.fromEntries(['a', 'bad', 'c', 'fixable'].map((name) => [`${name}.txt`, `old ${name}\n`])),
  );
  const { muster } = await setUp((request) => {
    if (request.role === 'lead') return renewingModel(request);
    const path = ownPath(request);
    if (request.brief.includes('test of the whole fails'))
      return path === 'fixable.txt' ? together(edit(path, 'clash', 'new'), submit) : submit;
    if (path === 'c.txt') return together(edit(path, 'old c', 'new'), submit);
    return path === 'a.txt' ? renewingModel(request) : together(edit(path, 'old', 'clash'), submit);
  });
  const tap = `! grep -H clash *.txt && awk '$2 { print "ok " ++n " - " $2 } END { print "1.." n }' *.txt`;

  const { json } = await muster(
    'migrate',
    repository,
    '--playbook',
    migrationFile({ baseline: tap, finalTest: tap, inventory: { format: 'tap' } }),
    '--json',
  );
  const { warnings } = (await muster('show', 'last', 'a1', '--json')).json;

  expect(statusesOf(json)).toEqual({
    'a.txt': 'migrated',
    'bad.txt': 'failed',
    'c.txt': 'migrated',
    'fixable.txt': 'migrated',
  });
  expect(json.tests).toMatchObject({ status: 'passed', comparison: { before: 4, after: 3, lost: [{ name: 'c' }] } });
  expect(warnings).toEqual([
    '1 test lost:\n- c',
    '1 file failed.',
    'bad.txt is not migrated: left out, because the final test fails with it',
  ]);
});

test('a changed manifest and the pilot each wait for a person, and a wave that mostly fails pauses the run', async () => {
  const repository = tempRepository({
    'package.json': '{"old":1}\n',
    lock: '',
    ...Object.fromEntries([...'abcdef'].map((name) => [`${name}.txt`, 'old\n'])),
  });
  const { muster, model } = await setUp((request) => {
    if (request.role === 'lead' || ['package.json', 'a.txt'].includes(ownPath(request))) return renewingModel(request);
    return submit;
  });
  const playbook = migrationFile({
    setup: 'cp package.json lock && mkdir -p installed && cp package.json installed/',
    prepare: { files: ['package.json'], goal: 'Add the dependency.' },
    test: 'grep new installed/package.json',
  });

  const first = await muster('migrate', repository, '--playbook', playbook, '--review-pilot', '--json');
  expect(first.json.actions).toMatchObject([{ kind: 'run_setup', status: 'requested' }]);
  const second = await muster('approve', 'last', 'a1', '--json');
  expect(second.json.actions[1]).toMatchObject({ kind: 'continue_after_pilot', status: 'requested' });
  expect(model.requests).toHaveLength(2);
  const third = await muster('approve', 'last', 'a2', '--json');

  expect(third.code).toBe(3);
  expect(third.stderr).toContain('4 of the last 4 units failed');
  expect(statusesOf(third.json)).toMatchObject({
    lock: 'migrated',
    'a.txt': 'migrated',
    'e.txt': 'failed',
    'f.txt': 'pending',
  });
});

test('what would doom a migration is reported before a token is spent', async () => {
  const repository = tempRepository({ 'a.txt': 'old\n' });
  commitAll(repository);
  runGit(repository, 'branch', 'taken');
  const { muster, model } = await setUp(renewingModel);
  const cases = [
    [[repository, '--playbook', migrationFile({ setup: 'echo no registry; exit 1' })], /setup.*failed.*no registry/s],
    [[repository, '--playbook', migrationFile({ baseline: 'echo red; exit 1' })], /baseline.*failed.*red/s],
    [[repository, '--goal', 'Renew.', '--test', 'no-such-runner {files}'], /no-such-runner was not found/],
    [[repository, '--playbook', migrationFile(), '--branch', 'taken'], /taken already exists/],
    [[repository, '--goal', 'Renew.'], /both --goal and --test/],
    [[tempFolder({ 'a.txt': 'old' }), '--playbook', migrationFile()], /Commit its files first/],
  ];

  const results = await Promise.all(cases.map(([args]) => muster('migrate', ...args)));

  expect(results).toEqual(
    cases.map(([, message]) => ({ code: 2, stdout: '', stderr: expect.stringMatching(message) })),
  );
  expect(model.requests).toEqual([]);
  expect(branchesOf(repository)).toEqual(['main', 'taken']);

  const idle = await muster('migrate', repository, '--playbook', migrationFile({ select: 'absent' }), '--id', 'idle');
  expect(idle).toMatchObject({ code: 2, stderr: expect.stringContaining('nothing to migrate') });
  expect((await muster('status', 'idle')).stderr).toContain('There is no run');
});
