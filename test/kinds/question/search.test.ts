import { expect, test } from 'vitest';
import { embedSections } from '../../../src/kinds/question/embed.ts';
import { findSections } from '../../../src/kinds/question/find.ts';
import { createModels } from '../../../src/models/client.ts';
import { probeSearchModel } from '../../../src/models/search/probe.ts';
import { passagesOf } from '../../../src/workspace/documents/passages.ts';
import { Ranking } from '../../../src/workspace/documents/ranking.ts';
import { tempFolder } from '../../support/repository.ts';
import { startSearchServer } from '../../support/search-server.ts';

const { signal } = new AbortController();
const sectionsOf = (texts) => texts.map((text, index) => ({ path: `${index}`, startLine: 1, endLine: 1, text }));
const refusal = (status, message) => ({ status, body: { error: { code: status, message } } });

async function setUp(intercept?) {
  const { baseUrl, requests } = await startSearchServer(intercept);
  const config = { providers: [{ name: 'local', baseUrl }], proxies: {} };
  const model = { provider: 'local', name: 'small', baseUrl, price: null };
  const [models, context] = [createModels(config), { home: tempFolder(), config, notify() {} }];
  const searchModels = {
    embed: (queries) => models.embed(model, queries, signal),
    rerank: (query, texts) => models.rerank(model, query, texts, signal),
  };
  const embedAll = (texts, budget = {}) => embedSections(context, model, sectionsOf(texts), budget);
  async function find(texts, query, uses) {
    const vectors = uses.includes('embed') && new Float32Array(new Uint8Array((await embedAll(texts)).bytes).buffer);
    const ranking = await Ranking.of(sectionsOf(texts), vectors || undefined, true);
    const chosen = Object.fromEntries(uses.map((use) => [use, searchModels[use]]));
    const { sections, faults } = await findSections(ranking, [query], chosen);
    return { found: sections.map(({ path }) => Number(path)), faults };
  }
  return { ...searchModels, requests, embedAll, find, probe: (use) => probeSearchModel(models, model, use) };
}

test.each([
  ['English', 'Loaves are baked daily. '.repeat(200)],
  ['Chinese', '顾客可以申请退款。'.repeat(200)],
])('a long section in %s is cut into small passages that lose nothing', (_, text) => {
  const passages = passagesOf({ text });
  expect(Math.max(...passages.map((passage) => Buffer.byteLength(passage)))).toBeLessThan(1100);
  expect(passages.join('').replaceAll(' ', '')).toBe(text.replaceAll(' ', ''));
});

test('the end of a long section is found by its meaning, and read by the reranker', async () => {
  const { find } = await setUp();
  const long = (end) => `${'Loaves are baked daily. '.repeat(150)}${end}`;
  expect((await find(['Rye.', 'Oats.', long('We sell automobiles.')], 'car', ['embed'])).found[0]).toBe(2);
  const texts = ['The price, the price.', long('The price is 3 euros.')];
  expect((await find(texts, 'price', [])).found).toEqual([0, 1]);
  expect((await find(texts, 'price', ['rerank'])).found).toEqual([1, 0]);
});

test('what only the embeddings find is not buried by many weak matches of words', async () => {
  const texts = [...Array.from({ length: 20 }, (_, n) => `The cost of loaf ${n}.`), 'We sell automobiles.'];
  expect((await (await setUp()).find(texts, 'cost of a car', ['embed'])).found.slice(0, 3)).toContain(20);
});

test.each([
  ['llama.cpp', refusal(500, 'input (529 tokens) is too large to process. increase the physical batch size')],
  ['vLLM', refusal(400, "This model's maximum context length is 512 tokens.")],
])('a text that %s finds too long is cut, and the others are not', async (_, tooLong) => {
  const { embed, rerank } = await setUp(({ texts }) =>
    texts.some(({ length }) => length > 200) ? tooLong : undefined,
  );
  const texts = ['Bread.', `A car for 5 euros. ${'x'.repeat(900)}`, `${'y'.repeat(170)} a car for 5 euros`];
  expect((await embed(texts)).map(([first]) => first)).toEqual([0, 1, 1]);
  expect(await rerank('How much?', texts)).toEqual([-4, 3, 3]);
});

test('a server that takes few texts at once, or is busy for a moment, still answers for all', async () => {
  const { embed, requests } = await setUp(({ texts }) => {
    if (requests.length === 1) return refusal(429, 'Slow down');
    return texts.length > 2 ? refusal(400, 'batch size is invalid, it should not be larger than 2') : undefined;
  });
  expect((await embed(['car', 'a', 'b', 'c', 'car'])).map(([first]) => first)).toEqual([1, 0, 0, 0, 1]);
});

test.each([
  ['rerank', refusal(501, 'This server does not support reranking'), /without reranking.*does not support/],
  ['rerank', refusal(400, 'The input is too long'), /without reranking.*too long/],
  ['rerank', { body: { results: [0, 0].map((index) => ({ index, relevance_score: 1 })) } }, /one score for each/],
  ['embed', { body: { data: [{ embedding: [0, 0] }] } }, /without embeddings.*of zeros/],
  ['embed', { body: { data: [{ embedding: [1, 2, 3] }] } }, /without embeddings.*length has changed/],
])('where %s fails with %j, words still rank, and the fault is named', async (use, answer, fault) => {
  const { find } = await setUp(({ query, texts }) => ((query ?? texts[0]) === 'price' ? answer : undefined));
  expect(await find(['A price of 3 euros is asked for bread.', 'The price, the price.'], 'price', [use])).toEqual({
    found: [1, 0],
    faults: [expect.stringMatching(fault)],
  });
});

test('a launch stops at the budget, pays for nothing twice, and after an edit embeds only what is near it', async () => {
  const { embedAll, requests } = await setUp();
  const texts = Array.from({ length: 600 }, (_, n) => `Loaf ${n}.`);
  const sent = () => requests.splice(0).flatMap((request) => request.texts).length;
  await expect(embedAll(texts, { tokens: 800 })).rejects.toThrow('more than the budget');
  await embedAll(texts);
  expect(sent()).toBe(600);
  await embedAll(['A new first section.', ...texts]);
  expect(sent()).toBeLessThan(130);
});

test('doctor warns of a reranker whose scores are well formed and wrong', async () => {
  const answers = { live: 'population', around: 'Trams', eat: 'sardines', hot: 'Summer' };
  const scoring =
    (score) =>
    ({ query, texts }) => ({
      body: { results: texts.map((text, index) => ({ index, relevance_score: score(text, query) })) },
    });
  const byMeaning = (text, query) => Number(text.includes(answers[query.match(/live|around|eat|hot/)[0]]));
  expect((await (await setUp(scoring(byMeaning))).probe('rerank')).status).toBe('ok');
  expect((await (await setUp(scoring((text) => text.length))).probe('rerank')).status).toBe('warning');
});
