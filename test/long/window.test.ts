import { expect, test } from 'vitest';
import { auditOf, honestModel, isAuditOf, playbookFile } from '../support/audit.ts';
import { clientOf } from '../support/history.ts';
import { until, useMuster } from '../support/muster.ts';
import { tempFolder } from '../support/repository.ts';

const setUp = useMuster();
const UNITS = 40;
const LIMITS = ['--concurrency', '4', '--history-events', '80', '--budget-tokens', '10m', '--json'];

/** The auditor of the first file gets no answer until it is let go. */
async function withSlowAgent() {
  let letGo = () => {};
  const isLetGo = new Promise((resolve) => {
    letGo = resolve;
  });
  const isSlow = (request) => isAuditOf(request, 'src/f000.js');
  const stage = await setUp(async (request) => {
    if (isSlow(request)) await isLetGo;
    return honestModel(request);
  });
  const asked = (role) => stage.model.requests.filter((request) => request.role === role);
  return { ...stage, letGo, asked, slow: () => stage.model.requests.filter(isSlow) };
}

test('the others go on past a slow agent, across continue-as-new, and its call is paid once', async () => {
  const { start, muster, letGo, asked, slow, model } = await withSlowAgent();
  const host = start(...auditOf(UNITS), ...LIMITS);

  await until(() => asked('auditor').length === UNITS && asked('verifier').length === 13);
  letGo();
  const { code, json } = await host.ended;

  expect(code).toBe(0);
  expect(slow()).toHaveLength(1);
  expect(json.findings).toHaveLength(14);
  expect(json.usage).toMatchObject({ calls: model.requests.length, estimatedCalls: 0 });
  const replayed = (await muster('replay', 'last', '--agents', '--json')).json;
  expect(replayed.mismatch).toBeUndefined();
  expect(replayed.executions).toBeGreaterThan(3);
});

test('a carried agent loses only its call to a kill, holds a pause back, and stops on a cancel', async () => {
  const { start, muster, asked, slow } = await withSlowAgent();
  const killed = start(...auditOf(UNITS), ...LIMITS);
  await until(() => asked('auditor').length >= UNITS / 2);
  await killed.kill();

  const host = start('resume', 'last', '--json');
  await until(() => new Set(asked('auditor').map(({ files }) => files[0].path)).size === UNITS);
  expect(slow()).toHaveLength(2);
  start('pause', 'last');
  await until(async () => (await muster('status', 'last', '--json')).json.reason !== undefined);
  expect((await muster('status', 'last', '--json')).json.status).toBe('running');
  await muster('cancel', 'last');

  expect((await host.ended).json.status).toBe('cancelled');
  expect(slow().map(({ signal }) => signal.aborted)).toEqual([true, true]);
});

test('the last findings of a long fan-out are verified while its slowest auditor is at work', async () => {
  const { start, letGo, asked } = await withSlowAgent();
  const files = Array.from({ length: 30 }, (_, n) => [
    `src/f${String(n).padStart(3, '0')}.js`,
    n === 29 ? 'eval(input);\n' : `String(${n});\n`,
  ]);
  const folder = tempFolder(Object.fromEntries(files));
  const host = start('audit', folder, '--playbook', playbookFile(), '--unit-files', '1', '--concurrency', '2');

  await until(() => asked('verifier').length === 1);
  letGo();

  expect((await host.ended).code).toBe(0);
});

test('a workflow task that a killed host held is taken back, and does not have to time out', async () => {
  const { start, muster, env, letGo, asked } = await withSlowAgent();
  const { client } = await (await clientOf(env)).session.temporal();
  const host = start(...auditOf(2), '--id', 'held');
  await until(() => asked('verifier').length + asked('auditor').length >= 2);
  const run = client.workflow.getHandle('held');
  const pendingTask = async () => (await run.describe()).raw.pendingWorkflowTask;
  await until(async () => !(await pendingTask()));
  host.child.kill('SIGSTOP');
  await run.signal('look', {});
  await until(async () => (await pendingTask())?.startedTime);
  await host.kill();
  letGo();

  expect((await muster('resume', 'held')).code).toBe(0);
  const { events } = await run.fetchHistory();
  expect(events.filter((event) => event.workflowTaskFailedEventAttributes)).toHaveLength(1);
  expect((await muster('replay', 'held', '--json')).json.mismatch).toBeUndefined();
});
