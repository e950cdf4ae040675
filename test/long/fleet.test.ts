import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json as readJson } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '../../src/testing/scripted-model.ts';
import { auditOf, honestModel, playbookFile, sourceFiles } from '../support/audit.ts';
import { campaignFile, repositoriesOf, serviceFiles } from '../support/campaign.ts';
import { call, hang, startProgram, until } from '../support/muster.ts';
import { runGit, tempFolder, tempRepository } from '../support/repository.ts';
import { freePorts, startS3 } from '../support/s3.ts';
import { startTemporal } from '../support/temporal.ts';

const LONG_MS = 300_000;
const MIGRATION = `
kind: migration
name: to-number
goal: Use Number.
files: ["src/*.js"]
select: String
done: { absent: [String] }
test: node --check {files}
`;

let servers = [];
beforeAll(async () => {
  servers = await Promise.all([startS3(), startTemporal()]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

/** Every process has a home of its own, and each worker a key by which the model can tell it. */
async function setUp(script) {
  const [s3, temporal] = servers;
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  const shared = { TEMPORAL_ADDRESS: temporal.address, MUSTER_STORE: `s3://muster/${randomUUID()}` };
  const env = { ...process.env, ...s3.env, ...shared, OPENAI_BASE_URL: model.url, MUSTER_MODEL: 'scripted' };
  const home = tempFolder();
  const start = (...args) => startProgram('dist/src/cli/main.js', args, { ...env, MUSTER_HOME: home });
  return {
    model,
    start,
    muster: (...args) => start(...args).ended,
    async addWorker(name, settings = {}) {
      const own = { MUSTER_HOME: tempFolder(), OPENAI_API_KEY: name, MUSTER_WORKER_SLOTS: '2', ...settings };
      const worker = startProgram('dist/worker.js', [], { ...env, ...own });
      await until(() => worker.output.stderr.includes('Serving') || worker.child.exitCode !== null);
      return worker;
    },
  };
}

const senderOf = ({ headers }) => headers.authorization?.replace('Bearer ', '');

function twoTurns(request) {
  const { role, turn, files } = request;
  if (role === 'auditor' && turn === 0) return call('read_file', { path: 'src/f000.js' });
  if (role !== 'migrator') return honestModel(request);
  if (turn > 0) return call('submit_result', { summary: 'Use Number' });
  return call('edit_file', { path: files[0].path, edits: [{ oldText: 'String', newText: 'Number' }] });
}

/** The first worker dies in the middle of an agent, and two others join. */
async function withTurnover(argsOf) {
  let isHeld = false;
  const fleet = await setUp((request) => {
    if (senderOf(request) !== 'first' || request.turn === 0) return twoTurns(request);
    isHeld = true;
    return hang(request);
  });
  const first = await fleet.addWorker('first');
  const running = fleet.muster(...argsOf, '--json');
  await until(() => isHeld);
  await Promise.all([first.kill(), fleet.addWorker('second'), fleet.addWorker('third')]);
  const result = await running;

  const answered = fleet.model.requests.filter(({ usage }) => usage);
  expect(new Set(answered.map(({ body }) => JSON.stringify(body))).size).toBe(answered.length);
  expect(new Set(answered.map(senderOf))).toEqual(new Set(['first', 'second', 'third']));
  return { ...fleet, result };
}

test('workers that share no disk finish an audit while they die and join', { timeout: LONG_MS }, async () => {
  const { result, muster } = await withTurnover(auditOf(18));

  expect(result.code).toBe(0);
  expect(result.json.findings.map(({ status }) => status)).toEqual(Array(6).fill('confirmed'));
  expect((await muster('replay', 'last', '--agents')).code).toBe(0);
});

test('and a migration, whose branch is made where the repository is', { timeout: LONG_MS }, async () => {
  const repository = tempRepository({ ...sourceFiles(18), 'package.json': '{"type":"module"}' });
  const migrate = ['migrate', repository, '--playbook', playbookFile(MIGRATION), '--no-sandbox', '--unit-files', '1'];
  const { result, muster } = await withTurnover(migrate);
  expect(result.code).toBe(4);

  expect((await muster('approve', 'last', 'a1')).code).toBe(0);
  expect(runGit(repository, 'grep', '-l', 'Number', 'muster/to-number').split('\n')).toHaveLength(12);
});

test('and a campaign, whose repositories only its host can reach', { timeout: LONG_MS }, async () => {
  const file = campaignFile(
    playbookFile(),
    repositoriesOf(5, (n) => serviceFiles(n, 3)),
  );
  const { result, muster } = await withTurnover(['campaign', file, '--unit-files', '1', '--budget-tokens', '2m']);

  expect(result.json).toMatchObject({ status: 'complete', findings: { length: 5 } });
  expect((await muster('replay', 'last', '--agents')).code).toBe(0);
});

test('a worker that wakes from a freeze, with its answer waiting, spends no more', { timeout: LONG_MS }, async () => {
  const held = {};
  const { muster, addWorker, model } = await setUp((request) => {
    const sender = senderOf(request);
    if (held[sender]) return twoTurns(request);
    return new Promise((answer) => Object.assign(held, { [sender]: () => answer(twoTurns(request)) }));
  });
  const frozen = await addWorker('frozen');
  const running = muster(...auditOf(1), '--json');
  await until(() => held.frozen);
  frozen.child.kill('SIGSTOP');
  held.frozen();
  await addWorker('retry');
  await until(() => held.retry);

  frozen.child.kill('SIGCONT');
  await until(() => frozen.output.stderr.includes('"interrupted"'));
  await frozen.kill('SIGTERM');
  held.retry();

  expect((await running).json).toMatchObject({ status: 'complete', usage: { calls: 5, estimatedCalls: 1 } });
  expect(model.requests.map(senderOf)).toEqual(['frozen', 'retry', 'retry', 'retry', 'retry']);
});

test('a worker that is asked to stop lets its call finish, sends no other, and says it is not ready', async () => {
  const waiting = [];
  const { muster, addWorker, model } = await setUp((request) =>
    senderOf(request) === 'leaving'
      ? new Promise((answer) => waiting.push(() => answer(twoTurns(request))))
      : twoTurns(request),
  );
  const [port] = await freePorts(1);
  const health = (path) => fetch(`http://127.0.0.1:${port}/${path}`).then(({ status }) => status);
  const leaving = await addWorker('leaving', { MUSTER_HEALTH_ADDRESS: `${port}` });
  const running = muster(...auditOf(1), '--json');
  await until(() => waiting.length === 1);
  expect(await health('readyz')).toBe(200);

  const squatter = await (await addWorker('squatter', { MUSTER_METRICS_ADDRESS: `${port}` })).ended;
  expect(squatter).toMatchObject({ code: 2, stderr: expect.stringContaining('Change MUSTER_METRICS_ADDRESS') });

  const left = leaving.kill('SIGTERM');
  await until(async () => (await health('readyz')) === 503);
  expect(await health('livez')).toBe(200);
  waiting[0]();
  expect((await left).code).toBe(0);
  await addWorker('next');

  expect((await running).json).toMatchObject({ status: 'complete', usage: { calls: 4, estimatedCalls: 0 } });
  expect(model.requests.map(senderOf)).toEqual(['leaving', 'next', 'next', 'next']);
});

test('a command says why it waits when the last worker has just gone', async () => {
  const { start, addWorker } = await setUp(twoTurns);
  const worker = await addWorker('gone');
  expect((await start(...auditOf(1)).ended).code).toBe(0);
  await worker.kill('SIGTERM');

  const { output, ended } = start(...auditOf(1));
  await until(() => output.stderr.includes('No worker has taken the run up'));
  await addWorker('next');

  expect((await ended).code).toBe(0);
});

test('metrics, logs and one trace account for a run, and hold none of its text', async () => {
  const exported = [];
  const collector = createServer(async (request, response) => {
    exported.push(await readJson(request));
    response.end('{}');
  });
  await once(collector.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => collector.close().closeAllConnections());
  const [port] = await freePorts(1);
  const { muster, addWorker } = await setUp(twoTurns);
  const worker = await addWorker('only', {
    MUSTER_METRICS_ADDRESS: `${port}`,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `http://127.0.0.1:${collector.address().port}/v1/traces`,
  });

  const { run, usage } = (await muster(...auditOf(3), '--json')).json;
  const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  const { stderr } = await worker.kill('SIGTERM');

  const total = (name) =>
    [...metrics.matchAll(new RegExp(`^${name}\\{.*\\} (\\d+)$`, 'gm'))].reduce((sum, [, n]) => sum + Number(n), 0);
  expect(total('muster_model_calls')).toBe(usage.calls);
  expect(total('muster_tokens')).toBe(usage.inputTokens + usage.outputTokens);
  expect(metrics).toMatch(/^temporal_worker_task_slots_available/m);

  const lines = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ outcome }) => outcome === 'done')).toHaveLength(5);
  expect(lines).toContainEqual(expect.objectContaining({ level: 'info', run, status: 'complete' }));

  const spans = exported.flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans[0].spans);
  const pathOf = (span) => {
    const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
    return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
  };
  const paths = spans.map(pathOf);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(paths.filter((path) => /^invoke_workflow evil > invoke_agent \w+ > chat scripted$/.test(path))).toHaveLength(
    8,
  );
  expect(paths).toContain('invoke_workflow evil > invoke_agent auditor > execute_tool read_file');
  expect(JSON.stringify(exported) + stderr + metrics).not.toMatch(/eval|f000/);
});
