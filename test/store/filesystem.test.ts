import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { tempFolder } from '../support/repository.ts';
import { storeSuite } from '../support/store-suite.ts';

storeSuite(() => openStore(tempFolder()));

test('a folder that cannot be read is reported, and not listed as empty', async () => {
  const store = await openStore(tempFolder());
  // A link to itself, since permissions do not stop root.
  symlinkSync('runs', join(store.location, 'runs'));

  await expect(store.list('runs')).rejects.toThrow('ELOOP');
});
