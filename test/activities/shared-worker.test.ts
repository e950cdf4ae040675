import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { actionActivities } from '../../src/activities/actions.ts';
import { OpenRuns } from '../../src/activities/open-runs.ts';
import { Session } from '../../src/client/session.ts';
import { kinds } from '../../src/kinds/index.ts';
import { prepareLaunch } from '../../src/launch/launch.ts';
import { describeTool } from '../../src/launch/tools.ts';
import { putArtifact, putJsonArtifact } from '../../src/store/artifacts.ts';
import { createManifest } from '../../src/store/runs.ts';
import { defineAction } from '../../src/tools/define.ts';
import { artifactPath, withArtifacts } from '../../src/workspace/snapshot/cited-artifacts.ts';
import { tempFolder } from '../support/repository.ts';

/** What a worker holds while it serves so many runs. */
async function workerWith(count, tools = []) {
  const session = await Session.open({ env: { MUSTER_HOME: tempFolder() } });
  const { manifest } = await prepareLaunch(session, kinds.audit.launch, { path: tempFolder({ 'a.js': 'a\n' }) });
  const described = tools.map((tool) => describeTool(tool, { worker: true }));
  const refs = Array.from({ length: count }, (_, n) => ({ run: `run-${n}`, nonce: `${n}` }));
  for (const ref of refs) await createManifest(session.store, { ...manifest, ...ref, tools: described });
  const { home, store, config } = session;
  const dependencies = { home, store, config, kinds, env: {}, tools };
  const runs = new OpenRuns(dependencies);
  onTestFinished(() => runs.close());
  return { runs, refs, store, actions: actionActivities(dependencies) };
}

test('past 64 open runs, an idle one is closed and one that is at work is not', async () => {
  const { runs, refs } = await workerWith(66);
  const [busy, idle, ...others] = refs;

  await runs.track(busy, async () => {
    const before = [await runs.get(busy), await runs.get(idle)];
    for (const ref of others) await runs.get(ref);

    expect(await runs.get(busy)).toBe(before[0]);
    expect(await runs.get(idle)).not.toBe(before[1]);
  });
});

test("one run's slow action does not hold up another's", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = () => resolve('Slow.');
  });
  const note = defineAction({
    name: 'note',
    description: 'Takes a note.',
    args: z.object({}),
    preview: () => ({ title: 'Note' }),
    apply: (isSlow) => (isSlow ? held : 'Quick.'),
  });
  const { runs, refs, store, actions } = await workerWith(2, [note]);
  async function perform(ref, isSlow) {
    const context = { ...(await runs.get(ref)), signal: new AbortController().signal };
    const action = { kind: 'note', digest: await putJsonArtifact(store, { plan: isSlow }) };
    return actions.performAction(context, { actions: [] }, action, `key-${ref.nonce}`);
  }
  await runs.get(refs[0]);

  const slow = perform(refs[0], true);
  expect(await perform(refs[1], false)).toMatchObject({ status: 'done', receipt: { message: 'Quick.' } });
  release();
  expect(await slow).toMatchObject({ status: 'done', receipt: { message: 'Slow.' } });
});

test("an artifact that an agent was not given is denied, though the run's own source allows all", async () => {
  const { runs, refs, store } = await workerWith(1);
  const { source } = await runs.get(refs[0]);
  const path = artifactPath(await putArtifact(store, 'of another run'));
  const agents = withArtifacts(source, store, () => false);

  expect((await source.read(path)).lines).toEqual(['of another run']);
  expect(agents.file(path)).toBeUndefined();
  await expect(agents.read(path)).rejects.toThrow('was not given to this agent');
});
