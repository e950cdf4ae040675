import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getArtifact, putLongJsonArtifact } from '../../src/store/artifacts.ts';
import { FilesystemStore } from '../../src/store/filesystem.ts';
import { tempFolder } from '../support/repository.ts';

test('a long value is stored as the very bytes of JSON.stringify, so it keeps its name', async () => {
  const store = new FilesystemStore(tempFolder());
  const odd = { absent: undefined, holes: [undefined], cut: '😀'.slice(1), wide: '😀é\u2028\x7f', none: Number.NaN };
  const property = fc.asyncProperty(fc.jsonValue({ stringUnit: 'binary' }), fc.nat(2000), async (item, copies) => {
    const value = { items: Array(copies).fill([item, odd]) };
    expect((await getArtifact(store, await putLongJsonArtifact(store, value))).toString()).toBe(JSON.stringify(value));
  });
  await fc.assert(property, { seed: 19, numRuns: 40 });
});
