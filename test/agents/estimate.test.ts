import { expect, test } from 'vitest';
import { sum } from '../../src/contracts/collections.ts';
import { estimate } from '../../src/launch/estimate.ts';
import { planAudit } from '../support/agents.ts';
import { honestModel, sourceFiles } from '../support/audit.ts';

const config = (baseUrl) => ({
  providers: { local: { baseUrl, price: { input: 1, output: 4 } } },
  models: { default: 'cheap' },
});

async function plan(count, options = {}) {
  const planned = await planAudit(sourceFiles(count), honestModel, config, { unitFiles: 1, ...options });
  const { session, manifest } = planned;
  const estimateWith = (models) => estimate(session, { ...manifest, models: { ...manifest.models, ...models } });
  return { ...planned, cheap: manifest.models.explore[0], estimateWith };
}

const stageOf = ({ basis }, name) => basis.stages.find((stage) => stage.name === name);

test("the likely figure is the sum of its stages, each at its own model's price", async () => {
  const { model, cheap, estimateWith } = await plan(6);
  const priced = (price) => [{ ...cheap, price: price && { ...cheap.price, ...price } }];

  const plain = await estimateWith({});
  expect(model.requests).toEqual([]);
  expect(plain.basis.stages.map(({ name }) => name)).toEqual(['auditors', 'verifiers', 'follow-ups', 'lead']);
  expect(plain.likely.usd).toBeCloseTo(sum(plain.basis.stages, ({ usd }) => usd));
  expect(plain.least.usd).toBeLessThan(plain.likely.usd);
  expect(plain.most.usd).toBeGreaterThan(plain.likely.usd);

  // No single request reaches this tier, though together they do.
  const tiers = [{ aboveInputTokens: 15_000, input: 100, cachedInput: 100, output: 400 }];
  expect(await estimateWith({ explore: priced({ tiers }) })).toEqual(plain);

  const { usd, cachedInputTokens } = stageOf(plain, 'auditors');
  const usdWith = async (explore) => stageOf(await estimateWith({ explore }), 'auditors').usd;
  expect(cachedInputTokens).toBeGreaterThan(0);
  expect(await usdWith(priced({ cachedInput: 0 }))).toBeCloseTo(usd - cachedInputTokens / 1e6, 5);
  expect(await usdWith([{ ...cheap, flex: true }])).toBeCloseTo(usd / 2, 5);
  expect(await usdWith([{ ...cheap, name: 'gpt-5' }])).toBeGreaterThan(1.5 * usd);
  expect((await estimateWith({ verify: priced(null) })).likely.usd).toBeNull();
});

test('auditors whose replies would be reused cost nothing, unless the run is fresh', async () => {
  const { session, manifest, tasks, run, estimateWith } = await plan(4);
  const before = await estimateWith({});

  await Promise.all(tasks.slice(0, 3).map((task) => run(task)));

  const after = stageOf(await estimateWith({}), 'auditors');
  expect(after).toMatchObject({ agents: 4, reusedAgents: 3 });
  expect(after.usd).toBeCloseTo(stageOf(before, 'auditors').usd / 4, 4);
  expect(await estimate(session, { ...manifest, request: { ...manifest.request, fresh: true } })).toEqual(before);
});

test('a survey, further passes and a panel each add their stages', async () => {
  const { session, manifest, cheap } = await plan(3, { depth: 'deep' });

  const { basis } = await estimate(session, { ...manifest, panel: [cheap, { ...cheap, name: 'other' }] });

  expect(basis.stages.map(({ name, model }) => `${name}: ${model}`)).toEqual([
    'survey: cheap',
    'auditors: cheap',
    'later passes: cheap',
    'verifiers: cheap',
    'verifiers: other',
    'follow-ups: cheap',
    'lead: cheap',
  ]);
  expect(await session.store.list('runs')).toEqual([]);
});
