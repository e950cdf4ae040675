import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Muster } from '../../src/library/index.ts';
import { tempFolder } from '../support/repository.ts';

test.each([
  [(muster) => muster.audit({ budgetUSD: 5 }), /no option budgetUSD.*budgetUsd/],
  [(muster) => muster.audit({ budgetTokens: Number.NaN }), /budgetTokens/],
  [(muster) => muster.audit({ concurrency: 0 }), /concurrency/],
  [(muster) => muster.migrate({ include: 'src/**' }), /include.*array/],
  [(muster) => muster.ask({ mode: 'single' }), /question/],
  [(muster) => muster.run(), /its options/],
  [(muster) => muster.resume('last', { budgetUsd: '5' }), /budgetUsd/],
])('the library refuses %s before it stores anything', async (use, cause) => {
  const home = tempFolder();
  const muster = await Muster.open({ env: { MUSTER_HOME: home } });

  await expect(use(muster)).rejects.toMatchObject({ name: 'UsageError', message: expect.stringMatching(cause) });
  expect(readdirSync(home)).toEqual([]);
});
