import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCulprits } from '../../../src/kinds/migration/result/culprits.ts';

const range = (count) => Array.from({ length: count }, (_, index) => index);

test('halving finds exactly the few pieces at fault', async () => {
  const faulty = fc.uniqueArray(fc.nat(49), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(faulty, async (bad) => {
      const found = await findCulprits(range(50), async (kept) => !kept.some((piece) => bad.includes(piece)));
      expect(found).toEqual(bad.toSorted((a, b) => a - b));
    }),
    { seed: 1 },
  );
});

test('of two that clash the later is blamed, and none is where the test fails without any', async () => {
  expect(await findCulprits(range(8), async (kept) => !(kept.includes(2) && kept.includes(5)))).toEqual([5]);
  expect(await findCulprits(range(8), async () => false)).toEqual([]);
});

test('the number of test runs is bounded, and what is kept still passes', async () => {
  let runs = 0;
  const found = await findCulprits(range(1000), async (kept) => ++runs && !kept.some((piece) => piece % 10 === 7));
  expect(runs).toBeLessThanOrEqual(31);
  expect(found).toEqual(expect.arrayContaining(range(100).map((tens) => tens * 10 + 7)));
});
