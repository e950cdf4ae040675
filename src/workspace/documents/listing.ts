import type { SnapshotFile, SnapshotRef } from '../../contracts/snapshot.ts';
import { putArtifact, putJsonArtifact } from '../../store/artifacts.ts';
import { storeIdentity } from '../../store/identity.ts';
import { maskSecrets } from '../secrets/masking.ts';
import type { Storage } from '../snapshot/cache.ts';
import { openSnapshot } from '../snapshot/open.ts';
import { foldLines, splitLines } from '../text.ts';
import { extractText, isDocument } from './extract.ts';

/** The same snapshot, in which PDFs and web pages read as their text. That text is what is shown and quoted. */
export async function withDocumentText(
  storage: Storage,
  ref: SnapshotRef,
  isWanted: (path: string) => boolean,
): Promise<SnapshotRef> {
  const { store } = storage;
  const [snapshot, { maskKey }] = await Promise.all([openSnapshot(storage, ref), storeIdentity(store)]);

  async function asText(file: SnapshotFile): Promise<SnapshotFile> {
    const extracted = await extractText(file.path, await snapshot.bytes(file.path));
    if ('unreadable' in extracted) return { ...file, ...extracted };
    const { text } = maskSecrets(foldLines(extracted.text.toWellFormed()), maskKey);
    const size = { bytes: Buffer.byteLength(text), lines: splitLines(text).length };
    return { ...file, ...size, unreadable: undefined, cutLines: undefined, text: await putArtifact(store, text) };
  }

  try {
    const files: SnapshotFile[] = [];
    for (const file of snapshot.files) {
      const hasContent = file.blob !== null && file.mode.startsWith('100') && file.unreadable !== 'Git LFS pointer';
      files.push(hasContent && isDocument(file.path) && isWanted(file.path) ? await asText(file) : file);
    }
    return { ...ref, listing: await putJsonArtifact(store, files) };
  } finally {
    await snapshot.close();
  }
}
