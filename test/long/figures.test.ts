import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readHistories } from '../../src/client/inspect/histories.ts';
import { openStore } from '../../src/store/open.ts';
import { openConsole } from '../console/support.ts';
import { auditOf, honestModel, isAuditOf } from '../support/audit.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { tempFolder } from '../support/repository.ts';

const setUp = useMuster();

test('after a kill and after a cancel, every command gives one figure, and the worst case apart', async () => {
  const { start, muster, model } = await setUp((request) =>
    isAuditOf(request, 'src/f000.js') ? honestModel(request) : hang(request),
  );
  const host = start(...auditOf(3), '--concurrency', '1');
  await until(() => model.requests.length === 2);
  await host.kill();
  expect((await muster('status', 'last', '--json')).json.progress).toMatchObject({ done: 1, total: 3 });

  for (const command of ['status', 'cancel']) {
    await muster(command, 'last');
    const { usage, charged } = (await muster('report', 'last', '--json')).json;
    const figures = { tokens: usage.inputTokens + usage.outputTokens, charged };
    expect(charged.tokens).toBeGreaterThan(figures.tokens);
    expect((await muster('status', 'last', '--json')).json).toMatchObject(figures);
    expect((await muster('list', '--json')).json).toMatchObject([figures]);
  }
});

test('a journal that is gone is named, and what it cost is still counted', async () => {
  const { muster, env } = await setUp(honestModel);
  const before = (await muster(...auditOf(12), '--budget-tokens', '14000', '--json')).json;
  const journals = join(env.MUSTER_STORE, 'runs', before.run, 'journals');
  for (const agent of readdirSync(journals)) rmSync(join(journals, agent), { recursive: true });

  const { json } = await muster('report', 'last', '--json');

  expect(before.status).toBe('paused');
  expect(json.notices).toContainEqual(expect.stringContaining('Journals are missing'));
  expect(json.charged.tokens).toBe(before.usage.inputTokens + before.usage.outputTokens);
});

test('a replay tells a cancel from a lost host, and a running run from a paused one', async () => {
  const { start, muster, model } = await setUp(hang);
  const host = start(...auditOf(1));
  await until(() => model.requests.length === 1);
  const bundle = join(tempFolder(), 'run.muster');
  await muster('export', 'last', '--out', bundle);
  await muster('cancel', 'last');
  await host.ended;

  expect((await muster('report', bundle, '--json')).json.status).toBe('running');
  const { stdout } = await muster('replay', 'last');
  expect(stdout).toContain('cancelled');
  expect(stdout).not.toContain('host was lost');
});

test('in a loop of subagents, no history grows with the calls before it', async () => {
  const folder = tempFolder({
    'flow.ts': `import { defineWorkflow } from 'muster-agents/workflow';
export default defineWorkflow(async (run) => {
  const said = [];
  for (let n = 0; n < 150; n++) said.push((await run.subagent({ task: 'Say ' + n })).summary);
  return said.join();
});`,
  });
  const { muster, env } = await setUp(({ brief }) => call('submit_result', { summary: brief.split(' ').at(-1) }));

  const { json } = await muster('run', join(folder, 'flow.ts'), folder, '--history-events', '600', '--json');

  expect(json.output).toBe(Array.from({ length: 150 }, (_, n) => n).join());
  const histories = join(env.MUSTER_STORE, 'runs', json.run, 'histories');
  const sizes = readdirSync(histories).map((name) => statSync(join(histories, name)).size);
  expect(sizes.length).toBeLessThanOrEqual(11);
  expect(Math.max(...sizes)).toBeLessThan(2 * sizes[0]);
});

test('after continue-as-new, no workflow task runs through all of a loop whose results are equal', async () => {
  const folder = tempFolder({
    'flow.ts': `import { defineWorkflow } from 'muster-agents/workflow';
export default defineWorkflow(async (run) => {
  for (let n = 0; n < 450; n++) await run.subagent({ task: 'Say the same' });
});`,
  });
  const { muster, env } = await setUp(() => call('submit_result', { summary: 'The same.' }));

  const { json } = await muster('run', join(folder, 'flow.ts'), folder, '--history-events', '500', '--json');

  const histories = await readHistories(await openStore(env.MUSTER_STORE), json.run);
  const scheduled = histories
    .at(-1)
    .events.map((event) => event.activityTaskScheduledEventAttributes?.activityType.name);
  expect(json.status).toBe('complete');
  expect(scheduled.filter((name) => name === 'readKept').length).toBeGreaterThanOrEqual(3);
});

test("the console's replay of a rules-only audit counts its candidates", async () => {
  const { muster, start } = await setUp();
  const { json } = await muster('audit', 'examples/shop/project', '--json');
  const { api } = await openConsole(start);

  expect(json.findings.length).toBeGreaterThan(0);
  expect(await api(`/runs/${json.run}/replay?at=10000`)).toMatchObject({ findings: json.findings.length });
});

test.runIf(process.getuid() === 0)('an account with no passwd entry still has a name to sign with', () => {
  const program = `const { accountName } = await import('./dist/src/client/control/account.js');
    process.setuid(48_213);
    process.stdout.write(accountName());`;

  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' })).toBe('unnamed');
});

const canMount = process.getuid() === 0 && spawnSync('unshare', ['--mount', 'true']).status === 0;

test.runIf(canMount)('on a full disk a launch and a status say so, and gc makes room', async () => {
  const disk = tempFolder();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=4m', 'none', disk]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', disk]));
  let isHeld = false;
  const { start, muster, model } = await setUp((request) => (isHeld ? hang(request) : honestModel(request)), {
    MUSTER_STORE: join(disk, 'store'),
  });
  const ended = await muster(...auditOf(2), '--json');
  isHeld = true;
  const calls = model.requests.length;
  const host = start(...auditOf(3), '--fresh');
  await until(() => model.requests.length > calls);
  spawnSync('sh', ['-c', 'cat /dev/zero > filler'], { cwd: disk });

  expect((await muster('status', 'last', '--json')).json).toMatchObject({ reason: expect.stringContaining('is full') });
  await host.kill();
  spawnSync('sh', ['-c', 'cat /dev/zero >> filler'], { cwd: disk });
  expect((await muster(...auditOf(5))).stderr).toMatch(/disk.*full.*muster gc/s);
  expect(await muster('gc')).toMatchObject({ code: 0, stderr: expect.stringContaining('still full') });
  expect((await muster('gc', '--keep', '0', '--older-than', '0', '--json')).json.runs).toEqual([ended.json.run]);

  rmSync(join(disk, 'filler'));
  isHeld = false;
  expect((await muster('resume', 'last', '--json')).json.status).toBe('complete');
});
