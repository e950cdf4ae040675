import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import type { Changes, NewContent } from '../../contracts/changes.ts';
import { compareText } from '../../contracts/collections.ts';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { getArtifact, putArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import { blobIdOf, importFile, importPath } from '../git/objects.ts';
import { classify } from '../snapshot/classify.ts';
import type { Source } from '../source.ts';

const GZIP_SYSTEM_OFFSET = 9;
const UNKNOWN_SYSTEM = 255;

export type Update = [path: string, content: NewContent | null];

export async function putContent(
  store: Store,
  { path, bytes, mode, from }: { path: string; bytes: Buffer; mode: string; from?: string },
): Promise<NewContent> {
  const packed = await promisify(gzip)(bytes);
  // The header names the operating system, which would give the same content two names.
  packed[GZIP_SYSTEM_OFFSET] = UNKNOWN_SYSTEM;
  const { lines, unreadable } = classify(path, mode, bytes);
  return {
    ref: await putArtifact(store, packed),
    mode,
    bytes: bytes.length,
    lines,
    blob: blobIdOf(bytes),
    ...(unreadable && { unreadable }),
    ...(from !== undefined && from !== path && { from }),
  };
}

export async function getContent(store: Store, { ref }: NewContent): Promise<Buffer> {
  return promisify(gunzip)(await getArtifact(store, ref));
}

/** As commands of `git fast-import`. Deletions come first, so that a folder can take the place of a file. */
export async function* importChanges(store: Store, changes: Changes, prefix = ''): AsyncGenerator<string | Buffer> {
  const entries = Object.entries(changes);
  for (const [path, content] of entries) if (!content) yield `D ${importPath(prefix + path)}\n`;
  for (const [path, content] of entries) {
    if (content) yield importFile(prefix + path, content.mode, await getContent(store, content));
  }
}

/** Safe for a file named "constructor". */
export function changeAt(changes: Changes, path: string): NewContent | null | undefined {
  return Object.hasOwn(changes, path) ? changes[path] : undefined;
}

/** In path order, and without whatever is now as the snapshot has it. */
export function withUpdates(snapshot: Source, changes: Changes, updates: Update[]): Changes {
  const merged = new Map([...Object.entries(changes), ...updates]);
  return inPathOrder([...merged].filter(([path, content]) => !isSameContent(content, snapshot.file(path))));
}

/** Equal changes are then equal artifacts. */
export function inPathOrder(updates: Iterable<Update>): Changes {
  return Object.fromEntries([...updates].sort(([a], [b]) => compareText(a, b)));
}

type Content = Pick<SnapshotFile, 'blob' | 'mode'> | null | undefined;

/** Whether two files have the same bytes and mode, or neither exists. */
export function isSameContent(a: Content, b: Content): boolean {
  return a?.blob === b?.blob && a?.mode === b?.mode;
}
