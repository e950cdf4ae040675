// Whole runs against the strict stand-ins.

import { describe, expect, test } from 'vitest';
import { sum } from '../../src/contracts/collections.ts';
import { auditOf, honestModel, playbookFile } from '../support/audit.ts';
import { edit, migrationFile, onBranch, ownPath, renewingModel, submit } from '../support/migration.ts';
import { useMuster } from '../support/muster.ts';
import { fourTurns, musterOn, ROUTES, sizableFiles } from '../support/on-provider.ts';
import { startProvider } from '../support/providers/index.ts';
import { tempRepository, writeFiles } from '../support/repository.ts';

const setUp = useMuster();
const sizableAudit = (count) => [
  'audit',
  tempRepository(sizableFiles(count)),
  '--playbook',
  playbookFile(),
  '--unit-files',
  '1',
  '--json',
];

function expectTrueBill({ usage }, provider) {
  const { usd, cacheWriteTokens: _written, ...counts } = provider.bill();
  expect(usage).toMatchObject({ ...counts, estimatedCalls: 0, costUsd: expect.closeTo(usd, 9) });
  expect([provider.invalid, provider.droppedThinking]).toEqual([[], []]);
}

describe.each(Object.keys(ROUTES))('on %s', (route) => {
  test('an audit reads most of its input from the cache, books the bill, and replays', async ({ annotate }) => {
    const { muster, provider } = await musterOn(setUp, route, fourTurns);

    const { json: report } = await muster(...sizableAudit(12));

    expect(report.status).toBe('complete');
    expect(report.findings).toHaveLength(4);
    expectTrueBill(report, provider);
    const share = report.usage.cachedInputTokens / report.usage.inputTokens;
    await annotate(`${route}: ${share.toFixed(3)} cached`);
    expect(share).toBeGreaterThan(0.6);
    const firstCalls = provider.requests.filter(({ role, turn }) => role === 'auditor' && turn === 0);
    if (route !== 'openrouter') expect(firstCalls.filter(({ usage }) => usage.cachedInputTokens > 0)).toHaveLength(11);
    expect((await muster('report', 'last')).stdout).toContain(`cached, ${Math.round(share * 100)}%`);
    expect((await muster('replay', 'last')).code).toBe(0);
  });

  test('a migration reaches its branch, through refusals that cost nothing', async () => {
    const refusals = [{ streamError: 'overloaded' }, { refuse: 'rate_limit', retryAfterMs: 10 }];
    const script = (request) => {
      if (request.role === 'lead') return renewingModel(request);
      return request.turn === 0 ? edit(ownPath(request), 'old', 'new') : (refusals.pop() ?? submit);
    };
    const { muster, provider } = await musterOn(setUp, route, script);
    const repository = tempRepository({ 'a.txt': 'old one\n', 'b.txt': 'the old two\n' });

    await muster('migrate', repository, '--playbook', migrationFile(), '--budget-usd', '5');
    const { json: report } = await muster('approve', 'last', 'a1', '--json');

    expect(report.status).toBe('complete');
    expect(report.charged).toBeUndefined();
    expect(onBranch(repository, 'b.txt')).toContain('the new two');
    expect(provider.refusals).toHaveLength(2);
    expectTrueBill(report, provider);
  });
});

test('ANTHROPIC_API_KEY is enough, at the listed price', async () => {
  const price = { input: 2, cachedInput: 0.1, cacheWrite: 2.5, output: 10 };
  const provider = await startProvider('messages', fourTurns, { key: 'sk-ant-1', model: 'claude-sonnet-5-5', price });
  const { muster, env } = await setUp(undefined, { ANTHROPIC_API_KEY: 'sk-ant-1', ANTHROPIC_BASE_URL: provider.url });
  writeFiles(env.MUSTER_HOME, { 'config.yaml': '{}' });

  const { json: report } = await muster(...sizableAudit(2), '--budget-usd', '5');

  await provider.close();
  expect(report.status).toBe('complete');
  expectTrueBill(report, provider);
});

test('the flex tier is waited for, and booked at half', async () => {
  const refusals = [{ refuse: 'flex_unavailable' }, { streamError: 'flex_unavailable' }];
  const script = (request) => refusals.pop() ?? honestModel(request);
  const { muster, provider, config, env } = await musterOn(setUp, 'responses', script);
  writeFiles(env.MUSTER_HOME, { 'config.yaml': JSON.stringify({ ...config, flex: true }) });

  const { json: report } = await muster(...auditOf(3), '--json');

  expect(report.status).toBe('complete');
  expect(new Set(provider.requests.map(({ sent }) => sent.service_tier))).toEqual(new Set(['flex']));
  expectTrueBill(report, provider);
});

test.for([
  ['chat', 30_000],
  ['responses', 30_000],
  ['anthropic', 12_000],
])('on %s, a limit of %i tokens a minute is used and seldom met', async ([route, tokensPerMinute], { annotate }) => {
  // The limit is far below what a loaded machine can send, so it alone sets the pace.
  const minuteMs = 4000;
  const { muster, provider } = await musterOn(setUp, route, fourTurns, { tokensPerMinute, minuteMs, latencyMs: 100 });

  const { json: report } = await muster(...sizableAudit(route === 'anthropic' ? 16 : 10));

  expect(report.status).toBe('complete');
  expectTrueBill(report, provider);
  const { admitted, refusals, requests } = provider;
  const lastAuditor = requests.findLastIndex(({ role }) => role === 'auditor');
  const calls = admitted.slice(0, lastAuditor + 1);
  const allowed = tokensPerMinute * (1 + (calls.at(-1).atMs - calls[0].atMs) / minuteMs);
  const used = sum(calls, ({ tokens }) => tokens) / allowed;
  await annotate(
    `${route}: ${used.toFixed(3)} used, ${refusals.length} of ${refusals.length + requests.length} refused`,
  );
  expect(used).toBeGreaterThan(0.8);
  expect(refusals.length / (refusals.length + requests.length)).toBeLessThan(0.05);
});

test.for([
  ['--budget-usd', 1, ({ usd }) => usd],
  ['--budget-tokens', 200_000, ({ inputTokens, outputTokens }) => inputTokens + outputTokens],
])('%s %d is nearly all used, by several agents at once', async ([flag, budget, spentIn], { annotate }) => {
  const open = { now: 0, most: 0 };
  const script = async (request) => {
    open.most = Math.max(open.most, ++open.now);
    await new Promise((resolve) => setTimeout(resolve, 200));
    open.now--;
    return fourTurns(request);
  };
  const { muster, provider } = await musterOn(setUp, 'responses', script, {}, { maxOutputTokens: 32_000 });

  const { json: report } = await muster(...sizableAudit(60), flag, String(budget));

  const share = spentIn(provider.bill()) / budget;
  await annotate(`${flag}: ${share.toFixed(3)} used, ${open.most} at once`);
  expect(report.status).toBe('paused');
  expect(share).toBeGreaterThan(0.85);
  expect(share).toBeLessThanOrEqual(1);
  expect(open.most).toBeGreaterThan(2);
  expect((await muster('replay', 'last')).code).toBe(0);
});

test('a reply that outgrows a lowered cap is paid for once, and asked for again with room', async () => {
  const script = (request) => ({ ...fourTurns(request), thinkingTokens: request.turn === 3 ? 12_000 : 20 });
  const { muster, provider } = await musterOn(setUp, 'responses', script, { tokensPerMinute: 300_000 });
  const audit = [...sizableAudit(2), '--concurrency', '1'];

  const { json: report } = await muster(...audit);

  expect(report.status).toBe('complete');
  expectTrueBill(report, provider);
  const [cut, again, sibling, ...more] = provider.requests.filter(({ turn }) => turn === 3).map(({ sent }) => sent);
  expect([cut, again, sibling].map((sent) => sent.max_output_tokens > 12_500)).toEqual([false, true, true]);
  expect([again.input, more]).toEqual([cut.input, []]);
  expect((await muster('replay', 'last')).code).toBe(0);
  expect((await muster(...audit)).json.usage.calls).toBe(0);
});

test.each([
  [
    'a cap below what the model thinks',
    { thinkingTokens: 5000 },
    {},
    { maxOutputTokens: 2000 },
    /Raise maxOutputTokens/,
    24,
  ],
  ['a window that is smaller than set', {}, { contextTokens: 1000 }, {}, /contextTokens/, 0],
  ['a model that calls no tool', { calls: [], text: 'All is well.' }, {}, {}, /toolMode: json/, 24],
  ['a rate limit below one request', {}, { tokensPerMinute: 1000 }, {}, /contextTokens.*below that limit/, 0],
  ['a policy against security work', { refuse: 'policy' }, {}, {}, /account blocked/, 6],
])(
  '%s pauses the run after a few calls, and names the remedy',
  async (_, reply, options, settings, remedy, mostCalls) => {
    const script = (request) => ({ ...honestModel(request), ...reply });
    const { muster, provider } = await musterOn(setUp, 'responses', script, options, settings);

    const { json: report } = await muster(...auditOf(40), '--concurrency', '4', '--json');

    expect(report.status).toBe('paused');
    expect(report.gaps.join('\n')).toMatch(remedy);
    expect(provider.requests.length).toBeLessThanOrEqual(mostCalls);
    expect(provider.refusals.length).toBeLessThan(16);
  },
);
