// What users of a release have stored is checked whole, and what they left unfinished is taken to its end by today's code,
// on a server that never knew it.

import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REVIEW } from '../../scripts/lib/fixtures/sets/pull-requests.mjs';
import { configFor } from '../../scripts/lib/fixtures/sets/searches.mjs';
import { decide } from '../../src/client/control/decide.ts';
import { runsToWake } from '../../src/client/hosting/wakes.ts';
import { runNight } from '../../src/client/schedules/fire.ts';
import { workflowBundleOf } from '../../src/contracts/manifest.ts';
import { Muster } from '../../src/library/index.ts';
import { openReport } from '../../src/record/open.ts';
import { stopEmbedded } from '../../src/runtime/temporal/embedded.ts';
import { tryLock } from '../../src/store/lock.ts';
import { listManifests, readManifest } from '../../src/store/runs.ts';
import { startScriptedModel } from '../../src/testing/scripted-model.ts';
import { allSets, setsNamed } from '../support/fixtures.ts';
import { startForge } from '../support/forges/index.ts';
import { clientOf } from '../support/history.ts';
import { asked, branchesOf, onBranch } from '../support/migration.ts';
import { until } from '../support/muster.ts';
import { commitAll, runGit, tempFolder, writeFiles } from '../support/repository.ts';
import { startSearchServer } from '../support/search-server.ts';

/** Puts a set's files back where they were recorded, since runs name their repositories by path. Checkouts take turns there. */
async function restore(set) {
  const { stage } = set.facts;
  const [home, project] = [join(stage, 'home'), join(stage, 'project')];
  let lock: Awaited<ReturnType<typeof tryLock>>;
  await until(async () => (lock = await tryLock(`${stage}.lock`)));
  onTestFinished(async () => {
    await stopEmbedded(home);
    rmSync(stage, { recursive: true, force: true, maxRetries: 10 });
    await lock.release();
  });
  rmSync(stage, { recursive: true, force: true });
  writeFiles(stage, set.stageFiles());
  for (const bundle of set.ending('project.bundle'))
    runGit(stage, 'clone', '--quiet', '--branch', 'main', bundle, project);

  const model = await startScriptedModel((await import(`../../scripts/lib/fixtures/sets/${set.name}.mjs`)).script);
  onTestFinished(() => model.close());
  const env = { ...process.env, MUSTER_HOME: home, MUSTER_MODEL: 'scripted', OPENAI_BASE_URL: model.url };
  return { stage, home, project, model, env };
}

async function open(env) {
  const muster = await Muster.open({ env });
  onTestFinished(() => muster.close());
  return muster;
}

async function expectToReplay(muster, name) {
  const { mismatch, checked } = await muster.replay(name, { agents: true });
  expect({ name, mismatch }).toEqual({ name });
  return checked;
}

function approveNext(muster, report) {
  return muster.decide(report.run, { action: asked(report)[0].id, decision: 'approve' });
}

const idsOf = ({ findings }) => findings.map(({ id }) => id).sort();

test.for(allSets)('$label: every bundle and stored run replays, agents and report included', async (set) => {
  const env = { ...process.env, MUSTER_HOME: join(tempFolder(set.stageFiles()), 'home') };
  const [muster, { session }] = [await open(env), await clientOf(env)];

  for (const path of set.ending('.muster')) expect(await expectToReplay(muster, path)).toMatchObject({ report: true });
  for (const path of set.ending('.history.json')) expect((await muster.replay(path)).mismatch).toBeUndefined();
  for (const manifest of await listManifests(session.store)) {
    // A campaign's replay takes in its runs, a killed host has archived no history, and a user's compiled code is not kept.
    if (manifest.parent || manifest.run === 'killed' || workflowBundleOf(manifest)) continue;
    await expectToReplay(muster, manifest.run);
  }
});

test.for(setsNamed('basics'))('$label: what waits is approved, and what stopped goes on', async (set) => {
  const { env, model, project } = await restore(set);
  const muster = await open(env);

  for (const { run, id, digest } of await muster.approvals()) {
    const report = await muster.decide(run, { action: id, digest, decision: 'approve' });
    expect(report).toMatchObject({ status: 'complete', actions: [{ status: 'done' }] });
  }
  expect(model.requests.map(({ role }) => role)).toEqual(['lead']);
  expect(readFileSync(join(project, 'notes.txt'), 'utf8')).toBe('Mend the eval.');
  expect(onBranch(project, 'src/calculate.js', 'muster/mend-evaluation')).toContain('Number(input)');

  for (const run of ['cancelled', 'paused']) {
    const report = await muster.resume(run, { budgetTokens: 1e6 });
    expect([report.status, idsOf(report)]).toEqual(['complete', idsOf(await muster.report('audit'))]);
  }
});

test.for(setsNamed('audits'))(
  '$label: audits go on, and a new one takes the old report and dismissals',
  async (set) => {
    const { env, model, project, stage } = await restore(set);
    const muster = await open(env);
    const expected = idsOf(await muster.report('again'));

    for (const run of ['paused', 'killed']) {
      const [{ usage }, sent] = [await muster.report(run), model.requests.length];
      const report = await muster.resume(run, { budgetTokens: 1e6 });
      expect([run, report.status, idsOf(report)]).toEqual([run, 'complete', expected]);
      expect(report.usage.calls - usage.calls).toBe(model.requests.length - sent);
      await expectToReplay(muster, run);
    }
    const { findings, dropped } = await muster.audit({
      path: project,
      playbook: join(stage, 'audit.yaml'),
      baseline: set.path('report.json'),
      dismissals: set.path('dismissals.yaml'),
    });

    expect(findings.map(({ fate }) => fate)).toEqual(expected.map(() => 'persisting'));
    expect(dropped).toMatchObject([{ by: 'person', reason: expect.stringContaining('Only staff.') }]);
    expect(model.requests.findLast(({ role }) => role === 'auditor').brief).toContain(
      'Logins are checked in one place.',
    );
  },
);

test.for(setsNamed('fixes'))('$label: the signature that was lacking makes the branch', async (set) => {
  const { env, project } = await restore(set);
  const [muster, { session }] = [await open(env), await clientOf(env)];
  const choice = { action: 'a2', decision: 'approve' } as const;
  await expect(muster.decide('mend', choice)).rejects.toThrow('must be signed');

  await decide(session, await readManifest(session.store, 'mend'), choice, set.facts.signature);
  const { status, fixes, actions } = await muster.resume('mend');

  const recorded = await openReport(session, set.path('mend.muster'));
  expect({ status, fixes }).toEqual({ status: recorded.status, fixes: recorded.fixes });
  expect(actions[1]).toMatchObject({ status: 'done', signatures: { needed: 0 } });
  expect(runGit(project, 'diff', '--name-only', 'main', 'muster/mend-evaluation')).toBe(
    'app/test/total.test.js\napp/total.js',
  );
  await expectToReplay(muster, 'mend');
});

test.for(setsNamed('plans'))('$label: the token makes the branches, and both plans are carried out', async (set) => {
  const { env, project, model } = await restore(set);
  const muster = await open(env);
  const changedOn = (branch) => runGit(project, 'diff', '--name-only', 'main', branch).split('\n');

  await muster.decideListed(set.facts.token, { decision: 'approve', risky: true });
  const planned = await approveNext(muster, await approveNext(muster, await muster.report('planned')));
  const again = await muster.migrate({
    path: project,
    playbook: set.path('plan.yaml'),
    branch: 'again',
    sandbox: false,
  });
  await approveNext(muster, again);

  const [api, web] = [
    ['api/a.js', 'api/b.js'],
    ['web/d.js', 'web/e.js', 'web/f.js'],
  ];
  const all = [...api, 'api/c.js', ...web];
  const branches = branchesOf(project).filter((name) => name !== 'main');
  expect(Object.fromEntries(branches.map((name) => [name, changedOn(name)]))).toEqual({
    'muster/split-shop-api': api,
    'muster/split-shop-web': web,
    'muster/planned': all,
    again: all,
  });
  expect([(await muster.report('split')).status, planned.status]).toEqual(['complete', 'complete']);
  expect(model.requests.filter(({ isPlan }) => isPlan)).toEqual([]);
  await expectToReplay(muster, 'split');
});

test.for(setsNamed('campaigns'))('$label: the run that waits is approved, and the last is launched', async (set) => {
  const { env, stage } = await restore(set);
  const muster = await open(env);

  expect(await muster.decideListed(set.facts.token, { decision: 'approve', risky: true })).toMatchObject([
    { run: 'all.web', result: 'accepted', status: 'done' },
  ]);
  const report = await approveNext(muster, await muster.resume('all'));

  expect(report).toMatchObject({ status: 'complete', runs: Array(3).fill({ status: 'complete' }) });
  const { target } = await muster.report('all.web');
  for (const repository of [join(stage, 'billing'), target.path, join(stage, 'api')])
    expect(onBranch(repository, 'a.js', 'muster/logger')).toContain('log.info(');
  await expectToReplay(muster, 'all');
});

test.for(setsNamed('pull-requests'))(
  '$label: the update is pushed, and the pull request followed to its merge',
  async (set) => {
    const { env, home, stage, model } = await restore(set);
    const forge = await startForge('github', set.facts.port);
    const hosted = await forge.createRepository('shop', {});
    for (const branch of ['main', 'muster/logger'])
      await hosted.forcePush(join(stage, 'forge'), `origin/${branch}`, branch);
    await fetch(`${forge.env.GITHUB_API_URL}/repos/${hosted.project}/pulls`, {
      method: 'POST',
      headers: { authorization: `Bearer ${forge.token}` },
      body: JSON.stringify({ head: 'muster/logger', base: 'main' }),
    });
    await hosted.requestChanges(1, REVIEW);
    const muster = await open({ ...env, ...forge.env });
    expect(await runsToWake({ home })).toEqual(['follow']);

    const updated = await approveNext(muster, await muster.report('follow'));
    await hosted.merge(1);
    const ended = await muster.resume('follow');

    expect([asked(updated), model.requests]).toEqual([[], []]);
    expect(ended).toMatchObject({ status: 'complete', pullRequests: [{ state: 'merged', updates: 2 }] });
    expect(onBranch(await hosted.clone(), 'a.js', 'main')).toBe("log.warn('two');");
    await expectToReplay(muster, 'follow');
  },
);

test.for(setsNamed('schedules'))('$label: the next night is compared with the last', async (set) => {
  const { env, project } = await restore(set);
  const [muster, { session }] = [await open(env), await clientOf(env)];
  writeFiles(project, { 'c.js': 'eval(c);\n' });
  commitAll(project);

  await runNight(session, { name: 'shop', at: '2999-01-01T02:00:00.000Z' }, new AbortController().signal);

  const [{ nights }] = await muster.schedules.list();
  expect(nights).toMatchObject(
    [3, 2, 1].map((high) => ({ outcome: 'complete', findings: { severities: { high }, added: 1 } })),
  );
});

test.for(setsNamed('searches'))('$label: the question is answered from the stored vectors', async (set) => {
  const { env, home, model } = await restore(set);
  const search = await startSearchServer();
  writeFiles(home, { 'config.yaml': configFor(model.url, search.baseUrl) });
  const muster = await open({ ...env, OPENAI_BASE_URL: '' });

  const { status, answer } = await muster.resume('paused', { budgetTokens: 1e6 });

  expect([status, answer.claims]).toEqual(['complete', (await muster.report('answered')).answer.claims]);
  expect(search.requests).toMatchObject([{ route: 'embeddings', texts: ['automobile'] }, { route: 'rerank' }]);
  expect(search.requests[1].texts[0]).toContain('A car costs');
});
