import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { resume } from '../../src/client/control/control.ts';
import { listCalls, showCall } from '../../src/client/inspect/calls.ts';
import { explain } from '../../src/client/inspect/explain.ts';
import { handoff } from '../../src/client/inspect/handoff.ts';
import { openRun } from '../../src/client/inspect/open.ts';
import { replay } from '../../src/client/inspect/replay.ts';
import { artifactKey } from '../../src/store/artifacts.ts';
import { unpackBundle } from '../../src/store/bundle.ts';
import { storeIdentity } from '../../src/store/identity.ts';
import { readState } from '../../src/store/runs.ts';
import { renderHandoff } from '../../src/terminal/handoff.ts';
import { renderCall, renderCalls, renderExplanation } from '../../src/terminal/trace.ts';
import { honestModel, isAuditOf, playbookFile, sourceFiles } from '../support/audit.ts';
import { clientOf, resealed } from '../support/history.ts';
import { call, hang, startProgram, until, useMuster } from '../support/muster.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';

const setUp = useMuster();
const look = { color: false, width: 120 };
const SECRET = 'correct-horse-battery-9';

test('a run that was killed is exported, and replays and explains itself with all else gone', async () => {
  let held = 0;
  const { start, muster, model, env } = await setUp((request) => {
    if (request.role === 'verifier' && held++ === 0) return hang(request);
    const reads = isAuditOf(request, 'src/f000.js') && request.turn === 0;
    return reads ? { ...call('read_file', { path: '.env' }), text: 'Look \x1b[2J first.' } : honestModel(request);
  });
  const repository = tempRepository({ ...sourceFiles(3), '.env': `DB_PASSWORD=${SECRET}\n` });
  const host = start('audit', repository, '--playbook', playbookFile(), '--unit-files', '2', '--history-events', '50');
  await until(() => held === 1);
  await host.kill();
  const { json: report } = await muster('resume', 'last', '--json');
  const bundle = join(tempFolder(), 'run.muster');
  const exported = await muster('export', 'last', '--out', bundle, '--json');
  expect(exported.json).toMatchObject({ citedFiles: ['src/f000.js'], shownFiles: expect.arrayContaining(['.env']) });

  const { session } = await clientOf(env);
  const manifest = (await openRun(session, 'last')).manifest;
  const content = Buffer.concat([...unpackBundle(gunzipSync(readFileSync(bundle)), bundle).values.values()]);
  for (const hidden of [
    SECRET,
    (await storeIdentity(session.store)).maskKey,
    `@${hostname()}`,
    manifest.snapshot.pack[0],
  ]) {
    expect(content.includes(hidden), hidden).toBe(false);
  }

  rmSync(repository, { recursive: true });
  const empty = { MUSTER_HOME: tempFolder() };
  const replayed = await startProgram('dist/src/cli/main.js', ['replay', bundle, '--agents'], empty).ended;
  expect(replayed).toMatchObject({ code: 0, stderr: '' });
  expect(replayed.stdout).toMatch(
    /continued as new.*resume.*its host was lost.*the run is complete.*report is\sidentical/s,
  );
  expect(readdirSync(empty.MUSTER_HOME)).toEqual([]);

  const opened = await openRun((await clientOf(empty)).session, bundle);
  const calls = await listCalls(opened);
  expect(calls).toHaveLength(model.requests.length);
  expect(renderCalls(calls, look)).toMatch(/verifier-\w+:1 +verify +scripted +lost/);
  const second = await showCall(opened, calls.find(({ id }) => /^auditor.*:2$/.test(id)).id);
  const sent = model.requests.find(({ turn }) => turn === 1);
  expect(second.request).toMatchObject({
    system: sent.system,
    messages: [{ text: sent.brief }, {}, { outputs: sent.toolOutputs }],
  });
  expect(renderCall(second, look)).toContain('Look \\x1b[2J first.');

  const explained = await explain(opened, report.findings[0].id.slice(0, 6));
  expect(explained.agents.map(({ part }) => part)).toEqual([
    'reported it',
    'judged it confirmed: It does.',
    'weighed the results',
  ]);
  expect(renderExplanation(explained, look)).toMatch(/read_file \{"path":".env"\}.*DB_PASSWORD=MASKED/s);
  expect((await explain(opened, './.env')).agents.map(({ part }) => part)).toEqual(['was given it', 'read .env:1']);
  await expect(explain(opened, 'nothing')).rejects.toThrow('has no finding, file, action or agent');
  expect(renderHandoff(await handoff(opened), look)).toContain(`muster explain ${report.run} ${report.findings[0].id}`);
});

test('a changed reply, a changed result and a damaged artifact are each named; so is a history that the CLI wrote', async () => {
  const { env, muster } = await setUp((request) =>
    request.role === 'auditor' && request.turn === 0 ? call('search', { pattern: 'eval' }) : honestModel(request),
  );
  const { session, manifest, report } = await (await clientOf(env)).audit(tempFolder(sourceFiles(1)));
  const { store } = session;
  const folder = `runs/${manifest.run}/journals/${report.findings[0].sources[0]}`;
  const keys = (await store.list(folder)).map((name) => `${folder}/${name}`);
  async function whileChanged(key, change, check = () => replay(session, 'last', { agents: true })) {
    const original = await store.get(key);
    await store.put(key, change(original));
    return check().finally(() => store.put(key, original));
  }
  async function withEdit(from, to, check?) {
    const entries = await Promise.all(keys.map((key) => store.get(key)));
    const key = keys[entries.findIndex((entry) => entry.includes(from))];
    return whileChanged(key, (entry) => resealed(entry, (body) => body.replace(from, to)), check);
  }

  expect((await withEdit('\\"eval\\"}', '\\"evil\\"}')).mismatch).toMatchObject({
    where: expect.stringContaining('step 5 (claim)'),
  });
  const shown = await withEdit('Any code runs', 'Any code rots', () => muster('replay', 'last', '--agents'));
  expect(shown.code).toBe(1);
  expect(shown.stdout).toMatch(
    /step 7 \(tool\).*\n- +"explanation": "Any code runs.",\n\+ +"explanation": "Any code rots.",/s,
  );
  const flipped = (bytes) => Buffer.from(bytes.toString().replace('eval', 'evil'));
  expect((await whileChanged(keys[0], flipped)).mismatch.problem).toContain(keys[0]);
  const { report: ref } = await readState(store, manifest);
  expect((await whileChanged(artifactKey(ref), flipped)).mismatch.problem).toMatch(`Artifact ${ref}`);

  const { address } = (await session.temporal()).connectionOptions;
  const file = join(tempFolder(), 'history.json');
  const show = ['workflow', 'show', '--address', address, '--workflow-id', manifest.run, '--output', 'json'];
  writeFileSync(file, execFileSync(process.env.MUSTER_TEMPORAL_BIN, show));
  expect(await replay(session, file)).toMatchObject({ run: manifest.run, executions: 1, mismatch: undefined });
});

test('a version that cannot replay a run leaves it untouched, and names the one that can', async () => {
  const { env } = await setUp(honestModel);
  const { session, manifest } = await (await clientOf(env)).audit(tempFolder(sourceFiles(1)), { budgetTokens: 10 });
  const older = { ...manifest, version: '0.0.1' };
  const { client } = await session.temporal();
  const handle = client.workflow.getHandle(manifest.run);
  const { historyLength } = await handle.describe();
  const { workflowBundle } = await import('../../src/runtime/worker.ts');
  const { codePath } = workflowBundle;
  const changed = readFileSync(codePath, 'utf8').replaceAll('.planAuditors', '.planReaders');

  workflowBundle.codePath = join(tempFolder({ 'changed.js': changed }), 'changed.js');
  const refused = resume(session, older, {}).finally(() => Object.assign(workflowBundle, { codePath }));
  await expect(refused).rejects.toThrow(`Version ${manifest.version} can`);
  expect((await handle.describe()).historyLength).toBe(historyLength);
  expect(await resume(session, older, {})).toMatchObject({ epoch: 1 });
});
