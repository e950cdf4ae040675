import { expect, onTestFinished, test } from 'vitest';
import { OpenRuns } from '../../src/activities/open-runs.ts';
import { assign } from '../../src/agents/planning/assign.ts';
import { runContextOf } from '../../src/agents/run-context.ts';
import { Session } from '../../src/client/session.ts';
import { planAuditors } from '../../src/kinds/audit/plan/auditors.ts';
import { kinds } from '../../src/kinds/index.ts';
import { prepareLaunch } from '../../src/launch/launch.ts';
import { planScope } from '../../src/plan/scope.ts';
import { reportOf } from '../../src/record/runs.ts';
import { listRuns } from '../../src/record/summary.ts';
import { createManifest } from '../../src/store/runs.ts';
import { withSource } from '../../src/workspace/snapshot/bundled.ts';
import { tempFolder } from '../support/repository.ts';

async function recordedAudit() {
  const session = await Session.open({ env: { MUSTER_HOME: tempFolder() } });
  const options = { path: tempFolder({ 'a.js': 'eval(a);\n' }), id: 'first' };
  const manifest = await (await prepareLaunch(session, kinds.audit.launch, options)).record();
  return { session, options, manifest };
}

test('what an activity is given suffices to launch a run, and a second attempt finds the same one', async () => {
  const { session, options, manifest } = await recordedAudit();
  const { config, home, store, env } = session;
  const runs = new OpenRuns({ config, home, store, env, kinds, mcpServers: {} });
  onTestFinished(() => runs.close());
  const { launching } = await runs.get(manifest);
  const attempt = () => prepareLaunch(launching, kinds.audit.launch, { ...options, id: 'second', baseline: 'first' });

  const recorded = await (await attempt()).record();

  expect(recorded.baseline).toBeDefined();
  expect(await attempt()).toMatchObject({ isNew: false, manifest: { nonce: recorded.nonce } });
  expect((await listRuns(session)).map(({ run }) => run).sort()).toEqual(['first', 'second']);
});

test('a run of a kind that this version lacks is listed, and is never taken for an audit', async () => {
  const { session, manifest } = await recordedAudit();
  const { request } = manifest;
  const later = {
    ...manifest,
    run: 'later',
    request: { ...request, playbook: { ...request.playbook, kind: 'later' } },
  };
  await createManifest(session.store, later);

  expect(await listRuns(session)).toHaveLength(2);
  await expect(reportOf(session, later)).rejects.toThrow('no runs of the kind "later"');
});

test('auditors are planned once, whichever agents came before them', async () => {
  const { session, manifest } = await recordedAudit();
  const plan = (ledger) =>
    withSource(session, manifest, (source) =>
      planAuditors({
        ...runContextOf(manifest, session, source),
        scope: planScope(source.files, manifest.request),
        ledger,
      }),
    );
  const done = (task) => ({ task, result: { status: 'done' } });
  const before = [done({ role: 'surveyor' }), done({ role: 'researcher', question: 'What is it?', spans: [] })];

  const planned = await plan(before);

  expect(planned).toMatchObject([{ role: 'auditor', isWhole: true, spans: [{ path: 'a.js' }] }]);
  expect(await plan([...before, ...assign(planned, []).map(done)])).toEqual([]);
});
