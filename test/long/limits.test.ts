import { execFileSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { readFolder } from '../../src/store/references.ts';
import { claim, honestModel, isAuditOf, PLAYBOOK, playbookFile, statusesOf } from '../support/audit.ts';
import { call, useMuster } from '../support/muster.ts';
import { runGit, tempRepository } from '../support/repository.ts';

const setUp = useMuster();
/** A limit that is enforced only after its input has been taken in whole would end the process here. */
const SMALL_HEAP = { NODE_OPTIONS: '--max-old-space-size=256' };
const SOURCE = 'export const run = (input) => eval(input);\n';

const aliasBomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
test.each([
  ['is too large', `${PLAYBOOK}# ${'x'.repeat(2 ** 20)}`, 'over the limit of 1 MB'],
  ['is nested too deeply', `${PLAYBOOK}goal: ${'['.repeat(50_000)}${']'.repeat(50_000)}`, 'more than 64 levels'],
  ['multiplies through aliases', `${PLAYBOOK}a0: &a0 x\n${aliasBomb.join('\n')}`, 'alias'],
  [
    'has a great many keys',
    PLAYBOOK + Array.from({ length: 100_000 }, (_, n) => `k${n}: 1\n`).join(''),
    'more than 2000 keys',
  ],
])('a playbook that %s is refused', async (_, text, message) => {
  const { muster } = await setUp(undefined, SMALL_HEAP);

  const result = await muster(
    'audit',
    tempRepository({ 'a.js': SOURCE }),
    '--playbook',
    playbookFile(text),
    '--dry-run',
  );

  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('a repository of over 1,200,000 files is refused before one is read', async () => {
  const repository = tempRepository({ 'a.js': SOURCE });
  const blob = runGit(repository, 'rev-parse', 'HEAD:a.js');
  const input = Array.from({ length: 1_200_000 }, (_, n) => `100644 ${blob}\tz/${String(n).padStart(7, '0')}\n`).join(
    '',
  );
  execFileSync('git', ['update-index', '--index-info'], { cwd: repository, input });
  const { muster } = await setUp(undefined, SMALL_HEAP);

  const result = await muster('audit', repository, '--dry-run');

  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('more than 1,200,000 files') });
});

test('a huge file, a huge reply, too many findings and an endless search each cost only themselves', async () => {
  const names = ['reply', 'findings', 'search'].map((name) => `${name}.js`);
  const repository = tempRepository({ ...Object.fromEntries(names.map((name) => [name, SOURCE])), 'huge.js': '' });
  truncateSync(join(repository, 'huge.js'), 3 * 2 ** 30);
  const told = {};
  let floods = 0;
  const { muster } = await setUp((request) => {
    if (isAuditOf(request, 'reply.js') && floods++ === 0) return { text: 'x'.repeat(300 * 2 ** 20) };
    if (request.role !== 'auditor' || isAuditOf(request, 'reply.js')) return honestModel(request);
    const { path } = request.files[0];
    told[path] = request.toolOutputs[0];
    if (request.turn > 0) return honestModel(request);
    if (path === 'search.js') return call('search', { pattern: '^(.+)+(.+)+\\0' });
    return call('submit_result', { summary: 'Many.', findings: Array(201).fill(claim(path, 1, 'eval(input)')) });
  }, SMALL_HEAP);

  const { code, json } = await muster('audit', repository, '--playbook', playbookFile(), '--unit-files', '1', '--json');

  expect(code).toBe(3);
  expect(statusesOf(json)).toEqual({
    ...Object.fromEntries(names.map((name) => [name, 'reviewed'])),
    'huge.js': 'failed',
  });
  expect(floods).toBe(2);
  expect(told['findings.js']).toContain('200');
  expect(told['search.js']).toContain('takes too long');
});

test("of a command's gigabyte of output, the start and the end are kept", async () => {
  const baseline = 'echo first; yes "$(printf %0999d 0)" | head -n 1000000; echo last';
  const rewrites = [{ pattern: 'eval($A)', fix: 'String($A)' }];
  const playbook = { kind: 'migration', name: 'loud', goal: 'No eval.', files: ['*.js'], rewrites, test: baseline };
  const { muster, env } = await setUp(undefined, SMALL_HEAP);
  const repository = tempRepository({ 'a.js': SOURCE });

  const { code } = await muster('migrate', repository, '--playbook', playbookFile(JSON.stringify(playbook)));

  expect(code).toBe(4);
  const artifacts = await readFolder(await openStore(env.MUSTER_STORE), 'artifacts');
  const log = [...artifacts.values()].map(String).find((text) => text.startsWith('first'));
  expect(log.length).toBeLessThan(1.2 * 2 ** 20);
  expect(log).toMatch(/bytes left out\].*last\n$/s);
});
