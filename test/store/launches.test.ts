import { expect, test, vi } from 'vitest';
import { FilesystemStore } from '../../src/store/filesystem.ts';
import { latestManifests, markLaunch, staleMarks } from '../../src/store/launches.ts';
import { createManifest } from '../../src/store/runs.ts';
import { tempFolder } from '../support/repository.ts';

test('the latest runs are found without reading the others, and those without a mark come last', async () => {
  const store = new FilesystemStore(tempFolder());
  for (const [day, run] of ['old', 'd-first', 'a-second', 'c-third', 'b-gone'].entries()) {
    const manifest = { format: 1, run, request: {}, createdAt: `2026-01-0${day + 1}T00:00:00.000Z` };
    await createManifest(store, manifest);
    if (run !== 'old') await markLaunch(store, manifest);
  }
  await store.remove('runs/b-gone');
  const latest = async (limit) => (await latestManifests(store, limit)).map(({ run }) => run);
  const reads = vi.spyOn(store, 'get');

  expect(await latest(2)).toEqual(['c-third', 'a-second']);
  expect(reads).toHaveBeenCalledTimes(2);

  await store.put('runs/a-second/manifest.json', '{');
  expect(await latest(9)).toEqual(['c-third', 'd-first', 'old']);
  expect(await staleMarks(store, new Set(await store.list('runs')))).toEqual([expect.stringMatching(/-b-gone$/)]);
});
