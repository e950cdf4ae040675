import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { getArtifact, putArtifact } from '../../src/store/artifacts.ts';
import { FencedError, Journal } from '../../src/store/journal.ts';
import { readFolder } from '../../src/store/references.ts';

/** What every store must do. `open` gives an empty one. */
export function storeSuite(open) {
  test('a text that is put in pieces comes back whole', async () => {
    const store = await open();
    await store.put('long', () => ['é', '', 'x'.repeat(300_000), '😀']);
    expect((await store.get('long'))?.toString()).toBe(`é${'x'.repeat(300_000)}😀`);
  });

  test('a value comes back as it was put, and a missing one as nothing', async () => {
    const store = await open();
    const bytes = randomBytes(5_000_000);
    await store.put('a/é x+1%20.bin', 'first');
    await store.put('a/é x+1%20.bin', bytes);
    await store.put('a/empty', '', { durable: false });

    expect(bytes.equals(await store.get('a/é x+1%20.bin'))).toBe(true);
    expect(await store.get('a/empty')).toHaveLength(0);
    expect(await store.get('a/missing')).toBeUndefined();
    expect(await store.list('a')).toEqual(['empty', 'é x+1%20.bin']);
  });

  test('of racing creators exactly one wins, and its value stays', async () => {
    const store = await open();
    for (const key of ['race/1', 'race/2', 'race/3']) {
      const won = await Promise.all(Array.from({ length: 16 }, (_, n) => store.create(key, `${n}`)));

      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await store.create(key, 'late')).toBe(false);
      expect(String(await store.get(key))).toBe(`${won.indexOf(true)}`);
    }
  });

  test('a listing gives the names directly under a folder, sorted, however many', async () => {
    const store = await open();
    const many = Array.from({ length: 1005 }, (_, n) => String(n).padStart(4, '0'));
    for (const key of ['runs/a/x', 'runs/a/deep/y', 'runs/a-b/x', 'runs/c', 'runs-not/z']) await store.put(key, '');
    for (const name of many) await store.put(`many/${name}`, '', { durable: false });

    expect(await store.list('runs')).toEqual(['a', 'a-b', 'c']);
    expect(await store.list('many')).toEqual(many);
    expect(await store.list('nothing')).toEqual([]);
    expect([...(await readFolder(store, 'runs/a')).keys()]).toEqual(['runs/a/deep/y', 'runs/a/x']);
  });

  test('removal takes a key or a whole folder, and nothing that only begins alike', async () => {
    const store = await open();
    for (const key of ['runs/a/x', 'runs/a/deep/y', 'runs/ab/x', 'runs/ab/y']) await store.put(key, 'value');

    for (const key of ['runs/a', 'runs/ab/y', 'runs/missing']) await store.remove(key);

    expect([...(await readFolder(store, 'runs')).keys()]).toEqual(['runs/ab/x']);
    expect(await store.create('runs/a/x', 'again')).toBe(true);
  });

  test.each(['../up', 'a//b', 'a/.hidden', 'a\\b', ''])('%j is no key', async (key) => {
    await expect((await open()).put(key, '')).rejects.toThrow('Not a store key');
  });

  test('journals are fenced, and artifacts are checked', async () => {
    const store = await open();
    const [first, second] = [await Journal.open(store, 'run', 'agent'), await Journal.open(store, 'run', 'agent')];
    first.append({ type: 'nudge', text: 'first' });
    await first.sync();
    second.append({ type: 'nudge', text: 'second' });
    await expect(second.sync()).rejects.toThrow(FencedError);
    expect((await Journal.open(store, 'run', 'agent')).steps).toEqual(first.steps);

    const ref = await putArtifact(store, 'content');
    await store.put(`artifacts/${ref.slice(0, 2)}/${ref}`, 'other');
    await expect(getArtifact(store, ref)).rejects.toThrow('damaged');
  });
}
