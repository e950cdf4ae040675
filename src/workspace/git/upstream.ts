import type { Changes } from '../../contracts/changes.ts';
import { UsageError } from '../../contracts/errors.ts';
import type { Origin } from '../../contracts/snapshot.ts';
import type { Store } from '../../store/store.ts';
import { inPathOrder, putContent, type Update } from '../editing/content.ts';
import { BlobReader } from './blob-reader.ts';
import { git } from './git.ts';
import { Mode } from './objects.ts';
import { decodeName, records } from './target.ts';

const MAX_FILES = 20_000;
const MAX_BYTES = 1024 ** 3;

/** How a later commit of the user's repository differs from the snapshot, at the paths wanted. Submodules are left out. */
export async function changesUpTo(
  store: Store,
  { repository, commit: base, prefix }: Origin,
  commit: string,
  isWanted = (_path: string) => true,
): Promise<Changes> {
  const cwd = repository ?? '';
  const listing = ['diff-tree', '-r', '-z', '--no-renames', `--relative=${prefix}`, base ?? '', commit];
  const fields = records(await git(listing, { cwd }));
  const files = fields.flatMap((header, index) => {
    const [oldMode, mode = '', , blob = '', status] = header.slice(1).split(' ');
    const path = index % 2 === 0 ? decodeName(fields[index + 1] ?? '') : undefined;
    const isFile = oldMode !== Mode.submodule && mode !== Mode.submodule;
    return path !== undefined && isFile && isWanted(path) ? { path, mode, blob, isGone: status === 'D' } : [];
  });
  const tooFar = (limit: string) => new UsageError(`Over ${limit} have changed since the launch, which is the limit.`);
  if (files.length > MAX_FILES) throw tooFar('20,000 files');

  const reader = new BlobReader({ cwd });
  const updates: Update[] = [];
  let total = 0;
  try {
    for (const { path, mode, blob, isGone } of files) {
      const bytes = isGone ? undefined : await reader.read(blob);
      total += bytes?.length ?? 0;
      if (total > MAX_BYTES) throw tooFar('1 GB of files');
      updates.push([path, bytes ? await putContent(store, { path, bytes, mode }) : null]);
    }
  } finally {
    await reader.close();
  }
  return inPathOrder(updates);
}
