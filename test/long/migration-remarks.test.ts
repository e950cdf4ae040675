import { expect, test } from 'vitest';
import { migrationFile, onBranch, renewingModel } from '../support/migration.ts';
import { useMuster } from '../support/muster.ts';
import { tempRepository } from '../support/repository.ts';

const setUp = useMuster();

test('code selects, rewrites and checks on the real text, and the approval names matches that were left out', async () => {
  const text = (password) => `connect({ password: "${password}" });\n`;
  const repository = tempRepository({ 'a.js': text('hunter2'), 'vendor/b.js': text('hunter2') });
  const playbook = migrationFile({
    files: ['**/*.js'],
    select: 'hunter2',
    done: { absent: ['hunter2'] },
    rewrites: [{ pattern: '"hunter2"', fix: 'env.PASSWORD' }],
    test: 'true',
  });
  const { muster } = await setUp();

  await muster('migrate', repository, '--playbook', playbook);
  const { stdout } = await muster('show', 'last', 'a1', '--all');
  await muster('approve', 'last', 'a1');

  expect(stdout).toMatch(/Not migrated.*vendor\/b.js\s+\(vendored\)/s);
  expect(stdout).toMatch(/password: "MASKED_7_CHARS/);
  expect(onBranch(repository, 'a.js')).toBe('connect({ password: env.PASSWORD });');
});

test('a revision that changes nothing says so, with the note', async () => {
  const { muster } = await setUp(renewingModel);
  await muster('migrate', tempRepository({ 'a.txt': 'old\n' }), '--playbook', migrationFile());

  await muster('revise', 'last', 'a1', '--note', 'Use capitals.');

  expect((await muster('show', 'last', 'a2')).stdout).toMatch(/"Use capitals."\s+was\s+not\s+applied/);
});

test('a playbook sets the limits of its commands, and one that is passed is named', async () => {
  const { muster } = await setUp(renewingModel);
  const playbook = migrationFile({ baseline: 'head -c 9000000 /dev/zero > big; sleep 50', limits: { disk: '1MB' } });

  const { stdout, stderr } = await muster('migrate', tempRepository({ 'a.txt': 'old\n' }), '--playbook', playbook);

  expect(stdout + stderr).toMatch(/wrote\s+over\s+1MB.*limits\.disk/s);
});
