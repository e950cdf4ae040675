import { expect, test } from 'vitest';
import { estimate } from '../../src/launch/estimate.ts';
import { planAudit } from '../support/agents.ts';
import { honestModel, sourceFiles } from '../support/audit.ts';

const config = (baseUrl) => ({
  providers: { local: { baseUrl, price: { input: 1, output: 4 } } },
  models: { default: 'cheap' },
});

test('the range of a dry run holds what the auditors then cost, and follows tiers and the verifier', async () => {
  const { session, manifest, model, tasks, run } = await planAudit(sourceFiles(6), honestModel, config, {
    unitFiles: 1,
  });
  const [cheap] = manifest.models.explore;
  const estimateWith = (models) => estimate(session, { ...manifest, models: { ...manifest.models, ...models } });

  const plain = await estimateWith({});
  expect(model.requests).toEqual([]);
  const ledger = await Promise.all(tasks.map((task) => run(task)));
  const costUsd = ledger.reduce((total, { bill }) => total + bill.charged.usd, 0);
  expect(costUsd).toBeGreaterThan(plain.least.usd / 2);
  expect(costUsd).toBeLessThan(plain.most.usd);

  // No single request reaches this tier, though together they do.
  const tiers = [{ aboveInputTokens: 4000, input: 100, cachedInput: 100, output: 400 }];
  expect(await estimateWith({ explore: [{ ...cheap, price: { ...cheap.price, tiers } }] })).toEqual(plain);

  const dear = await estimateWith({ verify: [{ ...cheap, price: { input: 100, cachedInput: 100, output: 400 } }] });
  expect(dear.least).toEqual(plain.least);
  expect(dear.most.usd).toBeGreaterThan(10 * plain.most.usd);
  expect((await estimateWith({ verify: [{ ...cheap, price: null }] })).most.usd).toBeNull();
});
