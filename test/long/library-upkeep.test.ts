import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Muster } from '../../dist/src/library/index.js';
import { honestModel, playbookFile } from '../support/audit.ts';
import { useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';

const setUp = useMuster();

async function open() {
  const muster = await Muster.open({ env: (await setUp(honestModel)).env });
  onTestFinished(() => muster.close());
  return muster;
}

test("a program filters a report by owner, and dismisses one of that owner's findings", async () => {
  const muster = await open();
  const path = tempRepository({ CODEOWNERS: 'a.js @maths\n', 'a.js': 'eval(a);\n', 'b.js': 'eval(b);\n' });
  const [playbook, dismissals] = [playbookFile(), join(tempFolder(), 'dismissals.yaml')];
  const { run } = await muster.audit({ path, playbook });

  const { findings, filteredBy } = await muster.report(run, { owner: 'maths' });
  expect([findings.length, filteredBy]).toEqual([1, ['--owner maths']]);
  expect(await muster.dismiss(run, findings[0].id, { reason: 'Only we call it.', acceptRisk: true, dismissals })).toBe(
    dismissals,
  );

  expect((await muster.audit({ path, playbook, dismissals })).dropped).toMatchObject([
    { id: findings[0].id, by: 'person' },
  ]);
  await expect(muster.report(run, { owners: 'maths' })).rejects.toThrow('report() has no option owners');
  await expect(muster.plan(run)).rejects.toThrow('has no plan to save');
});

test('a program adds, pauses, resumes and removes a schedule', async () => {
  const { schedules } = await open();
  const target = tempRepository({ 'a.js': 'a;\n' });
  const statuses = async () => (await schedules.list()).map(({ status }) => status);

  await expect(schedules.add(target, { budget: 5 })).rejects.toThrow('has no option budget');
  expect(await schedules.add(target, { id: 'shop', every: '30d', budgetTokens: 9000 })).toMatchObject({
    name: 'shop',
    target,
  });
  await schedules.pause('shop');
  expect(await statuses()).toEqual(['paused']);
  await schedules.resume('shop');
  expect(await statuses()).toEqual(['active']);
  await schedules.remove('shop');
  expect(await statuses()).toEqual([]);
});
