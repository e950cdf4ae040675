import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { dismiss } from '../../src/client/control/remember.ts';
import { explain } from '../../src/client/inspect/explain.ts';
import { handoff } from '../../src/client/inspect/handoff.ts';
import { readHistories } from '../../src/client/inspect/histories.ts';
import { openRun } from '../../src/client/inspect/open.ts';
import { replay, timeline } from '../../src/client/inspect/replay.ts';
import { Viewer } from '../../src/client/inspect/viewer.ts';
import { viewProof } from '../../src/client/inspect/workings.ts';
import { packageRoot } from '../../src/contracts/package.ts';
import { openReport } from '../../src/record/open.ts';
import { replayHistories } from '../../src/runtime/replay.ts';
import { workflowBundle } from '../../src/runtime/worker.ts';
import { packBundle, unpackBundle } from '../../src/store/bundle.ts';
import { clientOf } from '../support/history.ts';
import { tempFolder } from '../support/repository.ts';

const folder = join(packageRoot, 'test/fixtures/format-1');
const audit = readFileSync(join(folder, 'audit.muster'));
const text = gunzipSync(audit).toString();

test('a program that has set up a Temporal runtime of its own can replay', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'ERROR' } } });
  const { mismatch, events } = await replay((await clientOf()).session, join(folder, 'audit.history.json'));
  expect([mismatch, events > 0]).toEqual([undefined, true]);
});

test('a workflow that has been changed does not replay', async () => {
  const { session, manifest } = await openRun((await clientOf()).session, join(folder, 'audit.muster'));
  const code = readFileSync(workflowBundle.codePath, 'utf8').replaceAll('.planVerifiers', '.planJudges');

  const mismatch = await replayHistories(manifest.run, await readHistories(session.store, manifest.run), { code });

  expect(mismatch).toMatchObject({ recorded: 'planVerifiers', replayed: 'planJudges' });
});

function repacked(edit) {
  const bundle = unpackBundle(Buffer.from(text), 'audit');
  edit(bundle.values, `runs/${bundle.run}`);
  return packBundle(bundle);
}

function withNonce(values, run) {
  const manifest = JSON.parse(values.get(`${run}/manifest.json`));
  values.set(`${run}/manifest.json`, Buffer.from(JSON.stringify({ ...manifest, nonce: '../..' })));
}

test.each([
  ['cut short', () => audit.subarray(0, -100), 'is cut short'],
  ['cut at a line', () => text.split('\n').slice(0, -2).join('\n'), 'is cut short'],
  ['short of a line', () => text.split('\n').toSpliced(3, 1).join('\n'), 'do not match its seal'],
  [
    'off by a byte of a reply',
    () => gzipSync(text.replace(/(journals.*"reply\\".*?submit_)r/, '$1R')),
    /journals.* does not match/,
  ],
  ['of a newer format', () => text.replace('"format":1', '"format":2'), 'newer format'],
  ['with a path that leaves it', () => repacked((values, run) => values.set(`${run}/../../x`, audit)), 'out of bounds'],
  ["with another run's key", () => repacked((values) => values.set('runs/other/state.json', audit)), 'out of bounds'],
  ['with a path for a nonce', () => repacked(withNonce), 'no valid run'],
  ['without its state', () => repacked((values, run) => values.delete(`${run}/state.json`)), 'no valid run'],
  [
    'with no object for a state',
    () => repacked((values, run) => values.set(`${run}/state.json`, Buffer.from('[]'))),
    'no valid run',
  ],
  ['empty', () => '', 'neither a bundle nor whole JSON'],
  ['other JSON', () => '{"name":"x"}', "not a workflow's history"],
  ['a history of nothing', () => '{"events":[]}', "one of Muster's workflows"],
])('a file that is %s is refused', async (_, make, cause) => {
  const { session } = await clientOf();
  const file = join(tempFolder({ given: await make() }), 'given');

  await expect(replay(session, file)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(cause),
  });
  expect(readdirSync(session.home)).toEqual([]);
});

test('a bundle opens the same unpacked and with CRLF, and takes no write', async () => {
  const file = join(tempFolder({ given: text.replaceAll('\n', '\r\n') }), 'given');
  const { session, manifest } = await openRun((await clientOf()).session, file);

  expect(manifest.run).toBe('audit');
  await expect(session.store.put('runs/audit/state.json', '{}')).rejects.toThrow('can only be read');
});

test('a dismissal can be added beside one whose title a person has emptied', async () => {
  const [{ session }, bundle] = [await clientOf(), join(folder, 'audit.muster')];
  const saved =
    'dismissals:\n  - { id: F-1, title: , reason: No., on: 2026-01-02, cited: [{ path: a.js, code: x }] }\n';
  const dismissals = join(tempFolder({ 'saved.yaml': saved }), 'saved.yaml');
  const [{ id }] = (await openReport(session, bundle)).findings;

  await dismiss(await openRun(session, bundle), id, 'A constant.', { dismissals });

  expect(readFileSync(dismissals, 'utf8')).toMatch(new RegExp(`F-1,.*${id}`, 's'));
});

test('a migration with two kills and an approval tells who decided, what a model edited, and what is left to do', async () => {
  const { session } = await clientOf();
  const [approved, waiting] = await Promise.all(
    ['migration', 'migration-waiting'].map((name) => openRun(session, join(folder, `${name}.muster`))),
  );

  const told = (await timeline(approved)).map(({ kind, text }) => `${kind} ${text}`).join('\n');
  expect(told).toMatch(
    /host was lost.*host was lost.*a1 requested.*signal approve a1, by reviewer.*effect carried out a1.*a1 done/s,
  );
  const { facts, agents } = await explain(approved, 'a1');
  expect(facts).toContainEqual(['Decision', expect.stringContaining('approve, by reviewer')]);
  expect(agents.map(({ part }) => part)).toEqual(['edited src/part.js', 'weighed the results']);
  expect((await explain(approved, 'src/greet.js')).agents).toMatchObject([
    { part: 'changed it by rules alone', calls: [] },
  ]);
  expect((await handoff(waiting)).next.map(({ command }) => command)).toContain('muster approve mend a1');
});

test('a bundle holds no changed file, and its plan and proofs replay and show without them', async () => {
  const { session } = await clientOf();
  const [planned, mended] = ['plans/planned', 'fixes/mend'].map((name) => join(folder, `../format-2/${name}.muster`));

  for (const bundle of [planned, mended])
    expect((await replay(session, bundle, { agents: true })).mismatch).toBeUndefined();

  const opened = await openRun(session, mended);
  const viewer = new Viewer(opened.session, opened.manifest);
  const { finding } = (await viewer.report()).fixes.find(({ outcome }) => outcome === 'proven');
  expect(await viewProof(viewer, finding)).toMatchObject({ failure: expect.stringContaining('total'), files: [] });
});
