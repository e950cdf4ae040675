import { expect, test } from 'vitest';
import { call, until, useMuster } from '../support/muster.ts';
import { tempFolder, writeFiles } from '../support/repository.ts';
import { startSearchServer } from '../support/search-server.ts';

const setUp = useMuster();
const FILES = {
  ...Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`${n}.md`, `Loaf ${n} is baked daily.\n`.repeat(160)])),
  'decoy.md': 'Price, price, price.\n',
  'list.md': `${'Rye and oats are sold out.\n'.repeat(60)}The price of spelt is 3 euros.\n`,
};

async function asking({ intercept = undefined, price = { input: 2, output: 0 } } = {}) {
  const server = await startSearchServer(intercept);
  const tools = await setUp(({ role, turn }) => {
    if (role === 'lead') return call('submit_decision', { summary: 'Done.' });
    return turn === 0 ? call('ranked_search', { queries: ['price'] }) : call('submit_result', { summary: 'Read.' });
  });
  const configure = (models) => {
    const providers = {
      chat: { baseUrl: tools.model.url, price: { input: 0, output: 0 } },
      local: { baseUrl: server.baseUrl, ...(price && { price }) },
    };
    writeFiles(tools.env.MUSTER_HOME, { 'config.yaml': JSON.stringify({ providers, models }) });
  };
  tools.env.OPENAI_BASE_URL = '';
  configure({ rerank: 'local/ranker' });
  const ask = ['ask', 'What does spelt cost?', tempFolder(FILES), '--mode', 'single', '--json'];
  const shown = () => tools.model.requests.find(({ toolOutputs }) => toolOutputs.length > 0).toolOutputs[0];
  return { ...tools, ...server, configure, ask, shown };
}

const rerankerIn = ({ usage }) => usage.breakdown.find(({ model }) => model === 'ranker');

test('a rerank that a kill cuts off stays charged, is sent again to the model of the launch, and replays', async () => {
  const { muster, start, ask, requests, configure, shown } = await asking({
    intercept: () => (requests.length === 1 ? new Promise(() => {}) : undefined),
  });
  const first = start(...ask);
  await until(() => requests.length === 1);
  await first.kill();
  configure({ rerank: 'local/another' });

  const { code, json } = await muster('resume', 'last', '--json');

  expect(code).toBe(0);
  expect(requests.map(({ model }) => model)).toEqual(['ranker', 'ranker']);
  expect(shown()).toMatch(/^<file path="list.md">/);
  const { calls, inputTokens, costUsd } = rerankerIn(json);
  expect(calls).toBe(2);
  expect(inputTokens).toBeGreaterThan(requests.flatMap(({ texts }) => texts).join('').length);
  expect(costUsd).toBeCloseTo((inputTokens * 2) / 1e6, 8);
  expect((await muster('replay', 'last', '--agents')).code).toBe(0);
  expect(requests).toHaveLength(2);
});

test('a rerank that the budget cannot pay for is not sent, and waits for a higher one', async () => {
  const { muster, ask, requests } = await asking();

  const paused = await muster(...ask, '--budget-usd', '0.001');

  expect(paused.stdout + paused.stderr).toMatch(/budget of \$0.001/);
  expect(requests).toEqual([]);
  const { code, json } = await muster('resume', 'last', '--budget-usd', '1', '--json');
  expect([code, requests.length, rerankerIn(json).calls]).toEqual([0, 1, 1]);
});

test('a budget in dollars is refused for a reranker with no price', async () => {
  const { muster, ask, model } = await asking({ price: null });
  const { code, stdout, stderr } = await muster(...ask, '--budget-usd', '1');
  expect([code, model.requests]).toEqual([2, []]);
  expect(stdout + stderr).toContain('the price of local/ranker is unknown');
});

test('the researcher and the report are told of models that fail during a search', async () => {
  const { muster, ask, configure, shown } = await asking({
    intercept: ({ query, texts }) =>
      (query ?? texts[0]) === 'price' ? { status: 500, body: { error: { message: 'Out of memory' } } } : undefined,
  });
  configure({ rerank: 'local/ranker', embed: 'local/small' });

  const { code, json } = await muster(...ask);

  expect(code).toBe(0);
  expect(shown()).toMatch(/^<file .*ranks by meaning failed/s);
  expect(json.notices).toEqual([
    expect.stringMatching(/^A search went without embeddings.*\(small\).*Out of memory/),
    expect.stringMatching(/^A search went without reranking.*\(ranker\).*Out of memory/),
  ]);
  expect((await muster('replay', 'last', '--agents')).code).toBe(0);
});
