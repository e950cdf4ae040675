import { expect, test } from 'vitest';
import { auditOf, honestModel, statusesOf } from '../support/audit.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';

const setUp = useMuster();
const audit = (count, ...more) => [...auditOf(count), '--json', ...more];

function readsFirst(request) {
  return request.role === 'auditor' && request.turn === 0
    ? call('read_file', { path: 'src/f000.js' })
    : honestModel(request);
}

/** Answers as many calls as it has been allowed, and holds the rest open. */
function rationed(script) {
  const ration = { left: 0, held: new Set(), answered: [] };
  ration.script = async (request) => {
    if (ration.left-- > 0) {
      ration.answered.push(JSON.stringify(request.body));
      return script(request);
    }
    ration.held.add(request);
    return hang(request).finally(() => ration.held.delete(request));
  };
  return ration;
}

test('after five kills the findings are those of an undisturbed run, and only calls in flight were repeated', async () => {
  const args = audit(24, '--concurrency', '4', '--history-events', '100');
  const calm = await setUp(readsFirst);
  const undisturbed = await calm.muster(...args);
  const ration = rationed(readsFirst);
  const { start, muster, model } = await setUp(ration.script);

  for (let kills = 0; kills < 5; kills++) {
    ration.left = 9;
    const host = kills === 0 ? start(...args) : start('resume', 'last');
    // With every agent waiting for an answer, all earlier answers are in the journals.
    await until(async () => ration.held.size === 4 || (ration.held.size > 0 && (await isStalled(muster, ration))));
    await host.kill();
    await until(() => ration.held.size === 0);
  }
  expect((await muster('status', 'last', '--json')).json.status).toBe('paused');
  ration.left = Infinity;
  const { code, json } = await muster('resume', 'last', '--json');

  expect(code).toBe(0);
  expect(json.findings).toEqual(undisturbed.json.findings);
  expect(ration.answered.toSorted()).toEqual(calm.model.requests.map(({ body }) => JSON.stringify(body)).sort());
  expect(json.usage).toMatchObject({
    calls: model.requests.length,
    estimatedCalls: model.requests.length - ration.answered.length,
  });
});

/** Fewer agents than the window allows are at work while it drains, to continue as new or to end a phase. */
async function isStalled(muster, ration) {
  return (await muster('status', 'last', '--json')).json.progress?.active.length === ration.held.size;
}

test('64 agents on a small budget never exceed it, and still finish units', async () => {
  // As dear as a server may be: a token for every third byte, and every output token that it is allowed.
  const { muster, model } = await setUp((request) => {
    const { max_tokens, max_completion_tokens } = request.body;
    const usage = {
      inputTokens: Math.ceil(JSON.stringify(request.body).length / 3),
      outputTokens: max_tokens ?? max_completion_tokens,
    };
    return { ...readsFirst(request), usage };
  });
  const spent = () => model.requests.reduce((sum, { usage }) => sum + usage.inputTokens + usage.outputTokens, 0);

  const paused = await muster(...audit(64, '--concurrency', '64', '--budget-tokens', '200k'));

  expect(paused.code).toBe(3);
  expect(paused.json.status).toBe('paused');
  expect(paused.stderr).toContain('--budget-tokens');
  expect(spent()).toBeLessThanOrEqual(200_000);
  expect(spent()).toBeGreaterThan(170_000);
  // Nine would fit, but verifiers take a share that depends on which auditors end first.
  expect(
    Object.values(statusesOf(paused.json)).filter((status) => status === 'reviewed').length,
  ).toBeGreaterThanOrEqual(5);

  const finished = await muster('resume', 'last', '--budget-tokens', '2m', '--json');
  expect(finished.code).toBe(0);
  expect(finished.json.usage.inputTokens + finished.json.usage.outputTokens).toBe(spent());
  // One lead summed up when the budget ran out.
  expect(model.requests).toHaveLength(64 * 2 + 22 + 2);
});

test('Ctrl-C stops the spending; cancel needs no host and starts no call; a cancelled run can be finished', async () => {
  const ration = rationed(honestModel);
  const { start, muster, model } = await setUp(ration.script);
  ration.left = 2;
  const host = start(...audit(6, '--concurrency', '2'));
  await until(() => ration.held.size === 2);

  const interrupted = await host.kill('SIGINT');
  expect(interrupted.code).toBe(3);
  expect(interrupted.json.status).toBe('paused');

  const cancelled = await muster('cancel', 'last', '--json');
  expect(cancelled.json.status).toBe('cancelled');
  expect(model.requests).toHaveLength(4);

  ration.left = Infinity;
  expect((await muster('resume', 'last', '--json')).json).toMatchObject({
    status: 'complete',
    usage: { calls: 2 + 6 + 2 + 1 },
  });
});
