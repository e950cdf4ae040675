// The folders under the home that `gc` may remove.

import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Manifest } from '../../contracts/manifest.ts';
import { lockHolder } from '../../store/lock.ts';
import { spareSetups, withdrawSetup } from '../../workspace/commands/setup/kept-setups.ts';
import { removeAll } from '../../workspace/commands/worktree/remove.ts';
import { cacheFolder } from '../../workspace/snapshot/cache.ts';
import type { Session } from '../session.ts';

/** A launch into another store holds no lease that can be seen from here. None takes this long. */
const DRAFT_MS = 3_600_000;

const CACHES = ['work', 'embeddings', 'ocr', 'modules', 'indexes', 'texts'];

/** All of them can be made again from the store. Those of runs that will go on are left, to save the time. */
export async function spareFolders({ home }: Session, goingOn: Manifest[]): Promise<string[]> {
  const under = async (folder: string) => (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  const hosts = await under(join(home, 'hosts'));
  // A host of another store's run may be using any of them.
  for (const folder of hosts) if (await lockHolder(join(folder, 'lock'))) return [];

  const wanted = goingOn.flatMap(({ nonce, snapshot }) => [nonce, snapshot.tree]);
  const spare = await spareSetups(
    home,
    goingOn.map(({ nonce }) => nonce),
  );
  const caches = await Promise.all([cacheFolder(home), ...CACHES.map((name) => join(home, name))].map(under));
  for (const folder of [...caches.flat(), ...hosts]) {
    const stats = await stat(folder).catch(() => undefined);
    const isFreshDraft = /[\\/]\.draft-\w+$/.test(folder) && Date.now() - (stats?.mtimeMs ?? 0) < DRAFT_MS;
    if (stats && !isFreshDraft && !wanted.some((name) => folder.includes(name))) spare.push(folder);
  }
  return spare;
}

/** A kept setup that is half removed must not look whole. */
export async function removeSpare(folder: string): Promise<void> {
  await withdrawSetup(folder);
  await removeAll(folder);
}
