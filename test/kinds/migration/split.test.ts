import { expect, test } from 'vitest';
import { branchesOf, migrationFile, onBranch } from '../../support/migration.ts';
import { useMuster } from '../../support/muster.ts';
import { tempRepository } from '../../support/repository.ts';

const setUp = useMuster();

test('a revised part is offered again, although a part with a like name has its branch already', async () => {
  const repository = tempRepository({ 'a-b/x.txt': 'old\n', 'a_b/x.txt': 'old\n', 'a_b/y.txt': 'old\n' });
  const playbook = migrationFile({ rewrites: [{ regex: 'old', fix: 'new' }] });
  const { muster } = await setUp();
  await muster('migrate', repository, '--playbook', playbook, '--split', 'folders');

  await muster('approve', 'last', 'a1');
  await muster('revise', 'last', 'a2', '--except', 'a_b/y.txt');
  await muster('approve', 'last', 'a3');

  expect(branchesOf(repository)).toEqual(['main', 'muster/renew-a-b', 'muster/renew-a-b-2']);
  expect(onBranch(repository, 'a_b/x.txt', 'muster/renew-a-b-2')).toBe('new');
});
