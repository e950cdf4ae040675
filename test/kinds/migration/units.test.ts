import { expect, test } from 'vitest';
import { kinds } from '../../../src/kinds/index.ts';
import { planMigrationUnits } from '../../../src/kinds/migration/plan/units.ts';
import { MigrationPlaybook } from '../../../src/kinds/migration/playbook.ts';
import { draftOf } from '../../workspace/editing/support.ts';

test('a rename that would replace another file is refused by the plan', async () => {
  const { draft } = await draftOf({ 'a.spec.js': 'old\n', 'a.tests.js': 'old\n', 'a.js': 'new\n' });
  const plan = (...rename) => {
    const playbook = { kind: 'migration', name: 'move', goal: 'Move.', test: 'true', select: 'old', rename };
    return planMigrationUnits(draft, draft.files, MigrationPlaybook.parse(playbook), { unitFiles: 1 });
  };

  await expect(plan({ from: '.spec.js', to: '.test.js' }, { from: '.tests.js', to: '.test.js' })).rejects.toThrow(
    'both a.spec.js and a.tests.js to a.test.js',
  );
  await expect(plan({ from: '.spec.js', to: '.js' })).rejects.toThrow('a.spec.js to a.js, which exists');
  expect(await plan({ from: '.spec.js', to: '.test.js' })).toEqual([['a.spec.js'], ['a.tests.js']]);
});

test("--setup serves a migration without a playbook, and takes the place of a playbook's own", async () => {
  const setupOf = async (options) => (await kinds.migration.launch.request({ kinds }, options)).playbook.setup;

  expect(await setupOf({ goal: 'Renew.', test: 'npm test', setup: 'npm ci' })).toBe('npm ci');
  expect(await setupOf({ playbook: 'jest-to-node-test', setup: 'yarn' })).toBe('yarn');
  expect(await setupOf({ playbook: 'jest-to-node-test' })).toContain('npm');
});
