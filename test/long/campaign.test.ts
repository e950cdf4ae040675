import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { honestModel, playbookFile } from '../support/audit.ts';
import { campaignFile, repositoriesOf, serviceFiles, statusesByName } from '../support/campaign.ts';
import { clientOf } from '../support/history.ts';
import { branchesOf, migrationFile, onBranch, ownPath, renewingModel, submit, together } from '../support/migration.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { commitAll, runGit, tempFolder, tempRepository, writeFiles } from '../support/repository.ts';
import { startWebhook } from '../support/webhook.ts';

const setUp = useMuster();

const auditOf = (count, files = 2) => [
  'campaign',
  campaignFile(
    playbookFile(),
    repositoriesOf(count, (n) => serviceFiles(n, files)),
  ),
  ...['--unit-files', '1', '--json'],
];
const tokensOf = ({ usage }) => usage.inputTokens + usage.outputTokens;
const serviceOf = (request) => Number(/s(\d+)f\d/.exec(request.brief)?.[1]);

describe('an audit', () => {
  test('rolls its runs up, goes on past one that cannot be cloned, keeps the credential, and replays from a bundle', async () => {
    const webhook = await startWebhook();
    const home = tempFolder();
    const { muster, env, model } = await setUp(honestModel, { MUSTER_HOME: home, MUSTER_WEBHOOK: webhook.address });
    const [first, second] = repositoriesOf(2, serviceFiles);
    runGit(second.path, 'branch', 'stable');
    writeFiles(second.path, { 'src/f0.js': '// Mended on main.\n' });
    commitAll(second.path);
    const file = campaignFile(playbookFile(), [
      { name: 'late', url: `file://${second.path}`, ref: 'stable', after: ['r0'] },
      first,
      `${model.url.replace('//', '//bob:hunter2@')}/gone.git`,
    ]);

    const { code, json: report, stderr } = await muster('campaign', file, '--json', '--id', 'all');

    expect(code).toBe(3);
    expect(statusesByName(report)).toEqual({ r0: 'complete', late: 'complete', gone: 'failed' });
    expect(report.gaps).toEqual([expect.stringMatching(/^gone has failed: .*could not be cloned/)]);
    expect(report.findings.map(({ evidence }) => evidence[0].path)).toEqual(['r0/src/f0.js', 'late/src/f0.js']);
    expect(report.groups).toMatchObject([{ check: 'eval', repositories: ['late', 'r0'] }]);
    expect(report.usage.calls).toBe(model.requests.length);
    expect(model.requests.filter(({ role }) => role === 'auditor').map(serviceOf)).toEqual([0, 1]);
    expect(webhook.statuses()).toEqual(['incomplete']);
    expect((await muster('list', '--json')).json).toMatchObject([
      { run: 'all', findings: 2, tokens: tokensOf(report) },
    ]);
    expect((await muster('status', 'last')).stdout).toMatch(/3 repositories: 2 complete, 1 failed.*\n {2}2 findings/);
    expect((await muster('explain', 'last', report.findings[1].id, '--json')).json.run).toBe('all.late');

    const bundle = join(tempFolder(), 'all.muster');
    await muster('export', 'all', '--out', bundle);
    const { json: replayed } = await muster('replay', bundle, '--agents', '--json');
    expect(replayed.mismatch).toBeUndefined();
    expect(replayed).toMatchObject({ executions: 3, checked: { quotes: 4, report: true } });
    await muster('down');
    const filesIn = (folder) =>
      readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const written = [...filesIn(env.MUSTER_STORE), ...filesIn(home)]
      .filter(({ parentPath }) => !parentPath.startsWith(join(home, 'clones')))
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
    expect([stderr, gunzipSync(readFileSync(bundle)), ...written].filter((text) => text.includes('hunter2'))).toEqual(
      [],
    );

    expect((await muster('gc', '--keep', '1', '--older-than', '0', '--json')).json.runs).toEqual([]);
    expect((await muster('gc', '--keep', '0', '--older-than', '0', '--json')).json.runs).toHaveLength(3);
  });

  test('holds one ceiling and one limit on concurrency, across continue-as-new, and finishes once it is raised', async () => {
    const open = { now: 0, most: 0 };
    const { muster, model } = await setUp(async (request) => {
      open.most = Math.max(open.most, ++open.now);
      await sleep(100);
      open.now--;
      return { ...honestModel(request), usage: { inputTokens: 3000, outputTokens: 500 } };
    });

    const limits = ['--budget-tokens', '110000', '--concurrency', '3', '--history-events', '60'];
    const { code, json: short } = await muster(...auditOf(8, 4), ...limits);

    expect([code, short.status]).toEqual([3, 'paused']);
    expect(short.gaps[0]).toContain(`muster resume ${short.run} --budget-tokens`);
    expect(model.requests.length * 3500).toBe(tokensOf(short));
    expect(tokensOf(short)).toBeLessThanOrEqual(110_000);
    expect(tokensOf(short)).toBeGreaterThan(85_000);
    expect(short.runs.filter(({ status }) => status === 'complete').length).toBeGreaterThanOrEqual(3);

    const { json: whole } = await muster('resume', 'last', '--budget-tokens', '1m', '--json');
    expect(whole).toMatchObject({ status: 'complete', findings: { length: 8 } });
    expect(model.requests.filter(({ role }) => role === 'auditor')).toHaveLength(32);
    expect(open.most).toBe(3);
    const { json: replayed } = await muster('replay', 'last', '--json');
    expect(replayed.mismatch).toBeUndefined();
    expect(replayed.timeline.some(({ text }) => text === 'continued as new')).toBe(true);
  });

  test('is killed, paused and cancelled, and pays only for the calls in flight', async () => {
    let isHeld = (request) => serviceOf(request) >= 2;
    const answered = [];
    const { muster, start, model } = await setUp(async (request) => {
      if (isHeld(request)) return hang(request);
      await sleep(400);
      if (request.role === 'auditor') answered.push(request.brief);
      return honestModel(request);
    });
    const host = start(...auditOf(6), '--concurrency', '2');
    await until(() => model.requests.filter((request) => serviceOf(request) >= 2).length === 2);
    await host.kill();
    expect((await muster('status', 'last', '--json')).json.status).toBe('paused');

    const before = model.requests.length;
    isHeld = () => true;
    const again = start('resume', 'last', '--json');
    await until(() => model.requests.length === before + 2);
    expect((await muster('pause', `${(await muster('list', '--json')).json[0].run}.r2`)).stderr).toContain(
      'as a whole',
    );
    await muster('cancel', 'last');
    const { json: cancelled } = await again.ended;
    expect(cancelled.status).toBe('cancelled');
    expect(statusesByName(cancelled)).toMatchObject({ r0: 'complete', r2: 'cancelled', r5: 'pending' });

    isHeld = () => false;
    const count = answered.length;
    const third = start('resume', 'last', '--json');
    await until(() => answered.length > count);
    expect((await muster('pause', 'last', '--json')).json.status).toBe('paused');
    expect(statusesByName((await third.ended).json).r5).not.toBe('complete');

    const { json: whole } = await muster('resume', 'last', '--json');
    expect(whole).toMatchObject({ status: 'complete', findings: { length: 6 } });
    expect(answered).toHaveLength(12);
    expect((await muster('replay', 'last', '--agents')).code).toBe(0);
  });

  test('starts no further repository once the key is refused', async () => {
    const { muster } = await setUp(() => ({ status: 401 }));

    const { code, json: report, stderr } = await muster(...auditOf(5), '--concurrency', '2');

    expect(code).toBe(2);
    expect(stderr).toContain(`muster resume ${report.run}\``);
    expect(report.runs.map(({ status }) => status)).toEqual(['paused', 'paused', 'pending', 'pending', 'pending']);
  });

  test('is estimated as the sum of its repositories, and refuses a flag of a migration', async () => {
    const { muster, model } = await setUp(honestModel);
    const args = auditOf(3);

    expect((await muster(...args, '--dry-run')).json).toMatchObject({ files: 6, units: { length: 6 } });
    expect(await muster(...args, '--until-merged')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('does not apply'),
    });
    expect(model.requests).toEqual([]);
  });
});

describe('a migration', () => {
  const textFiles = (n) => ({ 'a.txt': `old ${n}\n`, 'b.txt': `very old ${n}\n` });
  const rewriting = (request) =>
    request.role === 'lead'
      ? renewingModel(request)
      : together(call('rewrite', { regex: '\\bold\\b', fix: 'new' }), submit);

  test('learns from the first repository, keeps the order, is decided by repository, and is undone', async () => {
    const { muster, model } = await setUp(rewriting);
    const all = repositoriesOf(4, textFiles);
    const file = campaignFile(migrationFile(), all.with(3, { ...all[3], after: ['r1'] }));

    const { code, json: asked } = await muster('campaign', file, '--json');

    expect(code).toBe(4);
    expect(asked.actions.map(({ id }) => id)).toEqual(['r0/a1', 'r1/a1', 'r2/a1']);
    expect(model.requests.filter(({ role }) => role === 'migrator').map(ownPath)).toEqual(['a.txt']);
    expect((await muster('show', 'last', 'r2/a1', '--json')).json.files).toMatchObject([
      { learned: true },
      { learned: true },
    ]);
    expect((await muster('approve', 'last', 'r1/a1', '--digest', asked.actions[0].digest)).code).toBe(2);

    const { json: next } = await muster('approve', 'last', 'r1/a1', '--json');
    expect(statusesByName(next)).toEqual({ r0: 'waiting', r1: 'complete', r2: 'waiting', r3: 'waiting' });
    expect((await muster('approvals', 'last', '--json')).json.map(({ run }) => run.split('.')[1])).toEqual([
      'r0',
      'r2',
      'r3',
    ]);
    await muster('reject', `${asked.run}.r2`, 'a1');
    await muster('approve', 'last', 'r0/a1');
    expect((await muster('approve', 'last', 'r3/a1')).code).toBe(0);
    expect(onBranch(all[3].path, 'b.txt')).toBe('very new 3');
    expect(branchesOf(all[2].path)).toEqual(['main']);

    runGit(all[3].path, 'branch', 'mine', 'muster/renew');
    const refused = await muster('undo', 'last');
    expect(refused.stderr).toMatch(/r3\/a1 .* was not undone[\s\S]*r1 was not undone, since r3 comes after it/);
    expect(all.map(({ path }) => branchesOf(path).includes('muster/renew'))).toEqual([false, true, false, true]);
    runGit(all[3].path, 'branch', '-D', 'mine');
    const { json: undone } = await muster('undo', 'last', '--json');
    expect(undone.actions.map(({ status }) => status)).toEqual(['undone', 'undone', 'rejected', 'undone']);
    expect((await muster('replay', 'last')).code).toBe(0);
  });

  test('tries the next when the first fails, changes nothing after that one, and goes on when it is resumed', async () => {
    const { muster } = await setUp(rewriting);
    const missing = join(tempFolder(), 'later');
    const file = campaignFile(migrationFile(), [
      missing,
      { name: 'heir', path: tempRepository(textFiles(1)), after: 'later' },
      { name: 'free', path: tempRepository(textFiles(2)) },
    ]);

    await muster('campaign', file);
    const { json: short } = await muster('approve', 'last', 'free/a1', '--json');

    expect(statusesByName(short)).toEqual({ later: 'failed', heir: 'failed', free: 'complete' });
    expect(short.gaps[1]).toContain('It comes after later, which did not complete.');
    runGit(tempFolder(), 'clone', '--quiet', tempRepository(textFiles(0)), missing);
    const { json: resumed } = await muster('resume', 'last', '--json');
    expect(statusesByName(resumed)).toEqual({ later: 'waiting', heir: 'pending', free: 'complete' });
  });

  test('passes over what needs no change, and one resume takes up a signal and tries a failure again', async () => {
    const { muster, env } = await setUp();
    const missing = join(tempFolder(), 'later');
    const heir = tempRepository(textFiles(1));
    const file = campaignFile(migrationFile({ select: 'old', rewrites: [{ regex: 'old', fix: 'new' }] }), [
      { name: 'done', path: tempRepository({ 'a.txt': 'new\n' }) },
      { name: 'heir', path: heir, after: 'done' },
      missing,
    ]);
    const { json: asked } = await muster('campaign', file, '--json');
    expect(statusesByName(asked)).toEqual({ done: 'complete', heir: 'waiting', later: 'failed' });
    expect(asked.runs[0]).toMatchObject({ run: null, reason: expect.stringMatching(/nothing to migrate\.$/) });

    const { client } = await (await clientOf(env)).session.temporal();
    const decision = { action: 'a1', digest: asked.actions[0].digest, decision: 'approve', by: 'ann' };
    await client.workflow.getHandle(`${asked.run}.heir`).signal('decide', decision);
    runGit(tempFolder(), 'clone', '--quiet', tempRepository(textFiles(0)), missing);
    const { json: resumed } = await muster('resume', 'last', '--json');

    expect(statusesByName(resumed)).toEqual({ done: 'complete', heir: 'complete', later: 'waiting' });
    expect(branchesOf(heir)).toContain('muster/renew');
  });
});

test('a cancel ends a clone that has stalled', async () => {
  const sockets = new Set();
  const server = createServer((socket) => sockets.add(socket.resume().on('close', () => sockets.delete(socket))));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { muster, start } = await setUp(honestModel);
  const host = start('campaign', campaignFile(playbookFile(), [`http://127.0.0.1:${server.address().port}/a.git`]));
  await until(() => sockets.size > 0);

  await muster('cancel', 'last');

  expect((await host.ended).code).toBe(3);
  await until(() => sockets.size === 0);
});
