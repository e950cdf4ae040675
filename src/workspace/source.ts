import type { MaskingEdition, SnapshotFile, SnapshotRef } from '../contracts/snapshot.ts';
import { isNotebook, notebookScript } from './documents/notebook.ts';
import { shorten } from './long-lines.ts';
import type { PackedText } from './search/packed-text.ts';
import { MASKING, maskSecrets } from './secrets/masking.ts';
import { decodeText, splitLines } from './text.ts';

/** A file as models and reports see it. */
export interface TextView {
  /** Decoded and masked, without line ends. */
  lines: readonly string[];
  /** The same lines as they really are, where those differ. For code alone: nothing of them may be shown or stored. */
  real?: readonly string[];
  secrets: { line: number; kind: string }[];
}

/** Files that can be read but not changed. */
export interface Source {
  /** In path order. */
  files: readonly SnapshotFile[];
  file(path: string): SnapshotFile | undefined;
  /** Rejects for a file that is missing or `unreadable`. */
  read(path: string): Promise<TextView>;
  /** Those that exist, and that the user has put out of sight. */
  hidden?: readonly SnapshotFile[];
  /** Of the snapshot beneath it. Without it a search reads every file. */
  packed?: PackedText;
}

export interface Snapshot extends Source {
  ref: SnapshotRef;
  /** A bare repository that holds `tree`. */
  gitDir: string;
  tree: string;
  masking: MaskingEdition;
  /** As they were taken: neither decoded nor masked. */
  bytes(path: string): Promise<Buffer>;
  close(): Promise<void>;
}

export interface ViewedFile extends TextView {
  path: string;
}

/** Undefined for binary content. */
export function viewOf(
  bytes: Uint8Array,
  key: string,
  { path, readsAs }: Pick<SnapshotFile, 'path' | 'readsAs'>,
  edition = MASKING,
): TextView | undefined {
  const decoded = decodeText(bytes)?.text;
  if (decoded === undefined) return undefined;
  const whole = (readsAs && isNotebook(path) && notebookScript(decoded)) || decoded;
  const { text, secrets } = maskSecrets(whole, key, nameForRules({ path, readsAs }), edition);
  return viewOfMasked(text, secrets, whole);
}

export function viewOfMasked(masked: string, secrets: TextView['secrets'], real: string): TextView {
  const whole = splitLines(masked);
  const lines = whole.map(shorten);
  const differs = secrets.length > 0 || lines.some((line, index) => line !== whole[index]);
  return {
    lines,
    secrets: secrets.map(({ line, kind }) => ({ line, kind })),
    ...(differs && { real: splitLines(real) }),
  };
}

/** The name by which globs and languages know a file. */
export function nameForRules({ path, readsAs }: Pick<SnapshotFile, 'path' | 'readsAs'>): string {
  return readsAs ? `${path}.${readsAs}` : path;
}

const MAX_BATCH_FILES = 2000;

/** Reads the readable ones of `paths` in path order, about `batchBytes` at a time. */
export async function* readBatches(
  source: Source,
  paths: readonly string[],
  batchBytes: number,
): AsyncGenerator<ViewedFile[]> {
  const readAll = (batch: string[]) => Promise.all(batch.map(async (path) => ({ path, ...(await source.read(path)) })));
  let batch: string[] = [];
  let bytes = 0;
  for (const path of [...new Set(paths)].sort()) {
    const file = source.file(path);
    if (!file || file.unreadable) continue;
    bytes += file.bytes;
    if (batch.push(path) < MAX_BATCH_FILES && bytes < batchBytes) continue;
    yield await readAll(batch);
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield await readAll(batch);
}
