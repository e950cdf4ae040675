import type { SnapshotFile, SnapshotRef } from '../../contracts/snapshot.ts';
import { putArtifact, putJsonArtifact } from '../../store/artifacts.ts';
import { storeIdentity } from '../../store/identity.ts';
import { maskSecrets } from '../secrets/masking.ts';
import type { Storage } from '../snapshot/cache.ts';
import { LFS_POINTER, maxBytesOf, TOO_LARGE } from '../snapshot/classify.ts';
import { openSnapshot } from '../snapshot/open.ts';
import { takeSnapshot } from '../snapshot/take.ts';
import { foldLines, splitLines } from '../text.ts';
import { extractText, isDocument } from './extract.ts';
import { Ocr, type OcrContext } from './ocr.ts';
import { isPdf } from './pages.ts';

const MAX_PDF_BYTES = 100 * 2 ** 20;

/** A snapshot in which the wanted PDFs and web pages read as their text. That text is what is shown and quoted. */
export async function snapshotDocuments(
  storage: Storage & OcrContext,
  folder: string,
  isWanted: (path: string) => boolean,
): Promise<SnapshotRef> {
  const { store } = storage;
  const ocr = new Ocr(storage);
  const isWantedPdf = (path: string) => isPdf(path) && isWanted(path);
  const ref = await takeSnapshot(storage, folder, {
    maxBytes: (path) => (isWantedPdf(path) ? MAX_PDF_BYTES : maxBytesOf(path)),
  });
  const [snapshot, { maskKey }] = await Promise.all([openSnapshot(storage, ref), storeIdentity(store)]);

  async function asText(file: SnapshotFile): Promise<SnapshotFile> {
    const extracted = await extractText(file.path, await snapshot.bytes(file.path), ocr);
    if ('unreadable' in extracted) return { ...file, ...extracted };
    const { text } = maskSecrets(foldLines(extracted.text.toWellFormed()), maskKey);
    const size = { bytes: Buffer.byteLength(text), lines: splitLines(text).length };
    const { unreadPages } = extracted;
    return {
      ...file,
      ...size,
      unreadable: undefined,
      cutLines: undefined,
      unreadPages,
      text: await putArtifact(store, text),
    };
  }

  try {
    const files: SnapshotFile[] = [];
    for (const file of snapshot.files) {
      const hasContent = file.blob !== null && file.mode.startsWith('100') && file.unreadable !== LFS_POINTER;
      if (hasContent && isDocument(file.path) && isWanted(file.path)) files.push(await asText(file));
      else if (file.unreadable === TOO_LARGE && isWantedPdf(file.path))
        files.push({ ...file, unreadable: 'not read: a PDF of over 100 MB' });
      else files.push(file);
    }
    return { ...ref, listing: await putJsonArtifact(store, files) };
  } finally {
    await snapshot.close();
  }
}
