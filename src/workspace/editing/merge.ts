import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Changes } from '../../contracts/changes.ts';
import type { Store } from '../../store/store.ts';
import { GitError, git } from '../git/git.ts';
import { putContent, type Update } from './content.ts';
import { deltaOf } from './delta.ts';
import type { Draft } from './draft.ts';

/** One file that both sides have changed: where it was, where we have it now, and the two changes together. */
export interface MergedFile {
  origin: string;
  path: string;
  /** Undefined if they conflict. */
  updates?: Update[];
}

/** Merges, as git would, each file that both `ours` and `theirs` have changed since `base`. */
export async function mergeFiles(store: Store, base: Draft, ours: Draft, theirs: Draft): Promise<MergedFile[]> {
  const changed = (side: Draft) => Object.keys(deltaOf(base.changes, side.changes));
  const ourPaths = new Set(changed(ours));
  const movedTo = new Map([...ourPaths].flatMap((path) => (base.file(path) ? [] : [[ours.originOf(path), path]])));
  const merged: MergedFile[] = [];
  for (const origin of changed(theirs).filter((path) => ourPaths.has(path))) {
    const path = (!ours.file(origin) && movedTo.get(origin)) || origin;
    const [old, our, their] = [base.file(origin), ours.file(path), theirs.file(origin)];
    if (!our || !their) {
      merged.push({ origin, path, updates: our || their ? undefined : [[origin, null]] });
      continue;
    }
    const texts = [ours.bytes(path), old ? base.bytes(origin) : Buffer.alloc(0), theirs.bytes(origin)];
    const bytes = await mergeTexts(await Promise.all(texts));
    const mode = our.mode === old?.mode ? their.mode : our.mode;
    const content = bytes && (await putContent(store, { path, bytes, mode, from: ours.originOf(path) }));
    const left: Update[] = path === origin ? [] : [[origin, null]];
    merged.push({ origin, path, updates: content && [...left, [path, content]] });
  }
  return merged;
}

/** What `after` has in the place of `before`, as a commit on top of `before` would hold it. */
export async function changesBetween(store: Store, before: Draft, after: Draft): Promise<Changes> {
  const updates: Update[] = [];
  for (const [path, { is }] of Object.entries(deltaOf(before.changes, after.changes))) {
    const mode = after.file(path)?.mode;
    if (is !== 'original') updates.push([path, is]);
    else updates.push([path, mode ? await putContent(store, { path, mode, bytes: await after.bytes(path) }) : null]);
  }
  return Object.fromEntries(updates);
}

/** Ours, the base and theirs. Undefined for a conflict, and for what is not text. */
async function mergeTexts(texts: Buffer[]): Promise<Buffer | undefined> {
  const folder = await mkdtemp(join(tmpdir(), 'muster-merge-'));
  try {
    await Promise.all(texts.map((text, index) => writeFile(join(folder, `${index}`), text)));
    return await git(['merge-file', '--stdout', '--quiet', '0', '1', '2'], { cwd: folder });
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
