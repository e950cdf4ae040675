import { expect, test } from 'vitest';
import { FilesystemStore } from '../../src/store/filesystem.ts';
import { FencedError, Journal } from '../../src/store/journal.ts';
import { OutageError, RetryingStore } from '../../src/store/retrying.ts';
import { readState, writeState } from '../../src/store/runs.ts';
import { planAudit } from '../support/agents.ts';
import { honestModel, sourceFiles } from '../support/audit.ts';
import { until } from '../support/muster.ts';
import { tempFolder } from '../support/repository.ts';

/** A real store whose writes first pass `gate`, which may hold them up or throw. */
class GatedStore extends FilesystemStore {
  gate = async (_key) => {};
  override create = (key, bytes) => this.gate(key).then(() => super.create(key, bytes));
  override put = (key, bytes) => this.gate(key).then(() => super.put(key, bytes));
}

const full = () => Promise.reject(Object.assign(new Error('no space left'), { code: 'ENOSPC' }));
const nudge = (text) => ({ type: 'nudge', text });

test('a journal outlasts a full store, and the user hears of it once', async () => {
  const [store, said] = [new GatedStore(tempFolder()), []];
  let refusals = 0;
  store.gate = async () => (refusals++ < 3 ? full() : undefined);
  const journal = await Journal.open(new RetryingStore(store, (line) => said.push(line)), 'run', 'agent');

  journal.append(nudge('paid for'));
  await journal.sync();

  expect((await Journal.open(store, 'run', 'agent')).steps).toEqual([nudge('paid for')]);
  expect(said).toEqual([expect.stringContaining('no space left'), expect.stringContaining('works again')]);
});

test('the wait for a store ends on request, and a mistake is not waited for', async () => {
  const [store, stop] = [new GatedStore(tempFolder()), new AbortController()];
  const patient = new RetryingStore(store, () => {}, stop.signal);
  await expect(patient.put('../outside', '')).rejects.toThrow('Not a store key');

  store.gate = full;
  const writing = patient.put('key', 'value');
  await until(() => patient.isFailing);
  stop.abort();

  await expect(writing).rejects.toThrow(OutageError);
  expect(patient.isFailing).toBe(false);
});

test('a writer that wakes from a freeze cannot bring an older state back', async () => {
  const [frozen, manifest] = [new GatedStore(tempFolder()), { run: 'run' }];
  const store = new FilesystemStore(frozen.location);
  const asleep = [];
  frozen.gate = () => new Promise((wake) => asleep.push(wake));
  const writing = writeState(frozen, { run: 'run', revision: 9, status: 'running' });
  await until(() => asleep.length > 0);

  await writeState(store, { run: 'run', revision: 10, status: 'complete' });
  asleep[0]();
  await writing;

  expect((await readState(store, manifest)).status).toBe('complete');
  expect(await store.list('runs/run')).toHaveLength(1);
});

test('an attempt that hands its lease back shuts out an earlier one that still runs', async () => {
  const config = (baseUrl) => ({ providers: { local: { baseUrl } }, models: { default: 'scripted' } });
  const { session, manifest, tasks, run, model } = await planAudit(sourceFiles(1), honestModel, config);
  const broke = { ceiling: { tokens: 1 } };
  await run(tasks[0], broke);
  const earlier = await Journal.open(session.store, manifest.run, tasks[0].agent);

  expect((await run(tasks[0], broke)).outcome.kind).toBe('needs');

  earlier.append(nudge('and then a claim'));
  await expect(earlier.sync()).rejects.toThrow(FencedError);
  expect(model.requests).toEqual([]);
});
