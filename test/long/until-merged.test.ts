import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { campaignFile } from '../support/campaign.ts';
import { FORGES, startForge } from '../support/forges/index.ts';
import { asked, migrationFile, obligingModel } from '../support/migration.ts';
import { hang, startProgram, until, useMuster } from '../support/muster.ts';
import { runGit, tempFolder } from '../support/repository.ts';
import { startWebhook } from '../support/webhook.ts';

const setUp = useMuster();

const PUSH = /^POST .*\/git-receive-pack$/;
const OPENING = /^POST .*\/(pulls|merge_requests)$/;

test.each(FORGES)(
  'on %s, a campaign opens 10 pull requests once each, and follows them to their end, while its host is killed',
  async (name) => {
    const [forge, webhook] = [await startForge(name), await startWebhook()];
    let isModelHeld = false;
    const { muster, start, env, model } = await setUp((request) => (isModelHeld ? hang : obligingModel)(request), {
      ...forge.env,
      // Git's only credential is the one in the addresses.
      GIT_CONFIG_COUNT: '0',
      MUSTER_WEBHOOK: webhook.address,
      // No timer fires before the end, so each look is one that the test asks for.
      MUSTER_FOLLOW_INTERVAL_MS: '3600000',
    });
    const all = [];
    for (let n = 0; n < 10; n++) all.push(await forge.createRepository(`r${n}`, { 'a.txt': `old one ${n}\n` }));
    const [conflicting, failing, helped, closed, ...others] = all;
    const addresses = all.map(({ url }) => url.replace('//', `//robot:${forge.token}@`));
    const said = [];
    async function report(...args) {
      const ended = await muster(...args, '--json');
      said.push(ended.stdout, ended.stderr);
      return ended.json;
    }
    const approvingAll = async () => ['approve', '--listed', (await report('approvals', name))[0].token];
    /** At the worst moment: the forge has done it, and the host has not heard. */
    async function killAfter(pattern, count, args) {
      const [lost, host] = [forge.loseAnswer(pattern, count), start(...args)];
      const tooEarly = host.ended.then(({ stderr }) => new Error(`It ended before ${pattern}: ${stderr}`));
      const hangUp = await Promise.race([lost, tooEarly]);
      if (hangUp instanceof Error) throw hangUp;
      await host.kill();
      hangUp();
    }
    const kindsAsked = (last) => asked(last).map(({ kind }) => kind);
    const pulls = () => Promise.all(all.map((hosted) => hosted.pullRequests()));

    const playbook = migrationFile({ rewrites: [{ regex: '\\bold\\b', fix: 'new' }] });
    const launched = await report('campaign', campaignFile(playbook, addresses), '--until-merged', '--id', name);
    expect(kindsAsked(launched)).toEqual(Array(10).fill('create_branch'));
    await report(...(await approvingAll()));
    await killAfter(PUSH, 4, await approvingAll());
    expect(kindsAsked(await report('resume', name))).toEqual(Array(10).fill('open_pull_request'));
    await killAfter(OPENING, 3, await approvingAll());
    await killAfter(OPENING, 4, ['resume', name]);
    const opened = await report('resume', name);
    expect(opened.pullRequests.map(({ url, state }) => [{ url, state }])).toEqual(
      (await pulls()).map((own) => own.map(({ url }) => ({ url, state: 'open' }))),
    );
    expect(webhook.messages.at(-1).text).toContain('follows 10 open pull requests');

    const theirs = await helped.commit('muster/renew', { 'mine.md': 'By a person.\n' });
    for (const hosted of [conflicting, helped, closed]) {
      await hosted.commit('main', { 'a.txt': 'old two\n' });
      await hosted.untilConflict(1);
    }
    await closed.close(1);
    await failing.setCheck(1, 'lint', 'failed', 'a.txt: write three for one');
    await others[0].merge(1);
    const [{ head: closedAt }] = await closed.pullRequests();
    isModelHeld = true;
    const [calls, host] = [model.requests.length, start('resume', name)];
    await until(() => model.requests.length > calls);
    await host.kill();
    isModelHeld = false;
    expect(asked(await report('resume', name))).toMatchObject([
      { id: 'r0/a4', title: expect.stringMatching(/for a conflict$/) },
      { id: 'r1/a4', title: expect.stringMatching(/for a failed check$/) },
      { id: 'r2/a4', title: expect.stringMatching(/for a conflict$/) },
    ]);
    const listed = await report('approvals', name);
    expect(listed.map(({ risks }) => risks.length)).toEqual([0, 1, 0]);
    await killAfter(PUSH, 1, ['approve', '--listed', listed[0].token, '--risky']);

    const updated = await report('resume', name);
    expect(updated.pullRequests.map(({ updates }) => updates)).toEqual([1, 1, 1, 0, 0, 0, 0, 0, 0, 0]);

    // After one more look at the last, which sets a short timer, only the worker moves the campaign.
    const last = others.pop();
    for (const hosted of [conflicting, failing, helped, ...others.slice(1)]) await hosted.merge(1);
    const quickly = (...args) =>
      startProgram('dist/src/cli/main.js', args, { ...env, MUSTER_FOLLOW_INTERVAL_MS: '2000' });
    const looksAtLast = () =>
      forge.requests.filter((line) => /^GET .*r9\/(pulls|merge_requests)\/1$/.test(line)).length;
    const [looks, resumed] = [looksAtLast(), quickly('resume', name)];
    await until(() => looksAtLast() > looks);
    await resumed.kill();
    const [looksBefore, worker] = [looksAtLast(), quickly('worker')];
    await until(() => looksAtLast() > looksBefore + 1);
    await last.merge(1);
    await until(() => webhook.statuses().includes('complete'));
    said.push((await worker.kill('SIGTERM')).stderr);

    const ended = await report('report', name);
    const states = all.map((hosted) => (hosted === closed ? 'closed' : 'merged'));
    expect(ended).toMatchObject({ status: 'complete', gaps: [], pullRequests: states.map((state) => ({ state })) });
    expect(await pulls()).toMatchObject(states.map((state) => [{ state }]));
    expect(forge.requests.filter((line) => /^(?!GET)\w+ \/api\//.test(line))).toEqual(
      Array(10).fill(expect.stringMatching(OPENING)),
    );
    expect(await closed.pullRequests()).toMatchObject([{ head: closedAt }]);
    const mains = await Promise.all(all.map((hosted) => hosted.clone()));
    expect(mains.map((folder) => runGit(folder, 'show', 'main:a.txt'))).toEqual([
      ...['new two', 'new three 1', 'new two', 'old two'],
      ...[4, 5, 6, 7, 8, 9].map((n) => `new one ${n}`),
    ]);
    expect(runGit(mains[2], 'rev-list', 'main')).toContain(theirs);
    expect(runGit(mains[2], 'show', 'main:mine.md')).toBe('By a person.');
    expect(webhook.messages.at(-1).text).toContain('10 pull requests: 9 merged, 1 closed.');

    const bundle = join(tempFolder(), 'all.muster');
    await muster('export', name, '--out', bundle);
    const replayed = await report('replay', bundle, '--agents');
    expect(replayed.mismatch).toBeUndefined();
    expect(replayed.executions).toBeGreaterThanOrEqual(11);
    const written = [env.MUSTER_STORE, env.MUSTER_HOME]
      .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
      .filter((entry) => entry.isFile() && !entry.parentPath.startsWith(join(env.MUSTER_HOME, 'clones')))
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
    const sent = JSON.stringify([webhook.messages, model.requests]);
    const texts = [...said, sent, gunzipSync(readFileSync(bundle)), ...written];
    expect(texts.filter((text) => text.includes(forge.token)).length).toBe(0);
  },
  // Each takes a few minutes on a machine that is busy.
  1_200_000,
);
