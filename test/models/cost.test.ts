import { expect, test } from 'vitest';
import { honestModel, playbookFile, sourceFiles } from '../support/audit.ts';
import { formats, renderTerminal } from '../support/formats.ts';
import { useMuster } from '../support/muster.ts';
import { tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const PRICES = { cheap: { input: 10, cachedInput: 1, output: 40 }, dear: { input: 20, cachedInput: 2, output: 80 } };

/** As costly as a reply can be: a token for each byte of its messages, and all of the output cap. */
function greedyModel(request) {
  const inputTokens = JSON.stringify(request.body.messages).length;
  const outputTokens = request.body.max_tokens ?? request.body.max_completion_tokens;
  return { ...honestModel(request), usage: { inputTokens, cachedInputTokens: 100, outputTokens } };
}

function billedUsd(requests) {
  return requests.reduce((total, { model, usage }) => {
    const { input, cachedInput, output } = PRICES[model];
    return total + ((usage.inputTokens - 100) * input + 100 * cachedInput + usage.outputTokens * output) / 1e6;
  }, 0);
}

test('--budget-usd is a ceiling, and reports give the cost by phase, role and model', async () => {
  const { muster, model, env } = await setUp(greedyModel, { OPENAI_BASE_URL: '', MUSTER_MODEL: '' });
  const models = { cheap: { price: PRICES.cheap }, dear: { price: PRICES.dear } };
  const config = { providers: { own: { baseUrl: model.url, models } }, models: { default: 'cheap', verify: 'dear' } };
  writeFiles(env.MUSTER_HOME, { 'config.yaml': JSON.stringify(config) });
  const audit = ['audit', tempRepository(sourceFiles(16)), '--playbook', playbookFile(), '--unit-files', '1'];

  const paused = await muster(...audit, '--concurrency', '16', '--budget-usd', '2.50', '--json');

  expect(paused.code).toBe(3);
  expect(paused.json).toMatchObject({
    status: 'paused',
    gaps: expect.arrayContaining([expect.stringContaining('$2.50')]),
  });
  expect(billedUsd(model.requests)).toBeGreaterThan(2);
  expect(billedUsd(model.requests)).toBeLessThanOrEqual(2.5);

  const { code, json: report } = await muster('resume', 'last', '--budget-usd', '30', '--json');

  expect(code).toBe(0);
  const billedFor = (role) => expect.closeTo(billedUsd(model.requests.filter((request) => request.role === role)), 8);
  expect(report.usage.costUsd).toBeCloseTo(billedUsd(model.requests), 8);
  expect(report.usage.breakdown).toMatchObject([
    { phase: 'audit', role: 'auditor', model: 'cheap', calls: 16, costUsd: billedFor('auditor') },
    { phase: 'verify', role: 'verifier', model: 'dear', calls: 6, costUsd: billedFor('verifier') },
    // One summed up when the budget ran out.
    { phase: 'lead', role: 'lead', model: 'cheap', calls: 2, costUsd: billedFor('lead') },
  ]);
  const line = new RegExp(`verify\\b.*verifier.*dear.*\\$${report.usage.breakdown[1].costUsd.toFixed(2)}`);
  for (const page of [renderTerminal(report, { width: 100 }), formats.md(report), formats.html(report)]) {
    expect(page).toMatch(line);
  }
});
