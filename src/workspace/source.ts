import type { SnapshotFile } from '../contracts/snapshot.ts';
import { maskSecrets } from './secrets/masking.ts';
import { decodeText, splitLines } from './text.ts';

/** A file as models, rules and reports see it. */
export interface TextView {
  /** Decoded and masked, without line ends. */
  lines: readonly string[];
  secrets: { line: number; kind: string }[];
}

/** Files that can be read but not changed. */
export interface Source {
  /** In path order. */
  files: readonly SnapshotFile[];
  file(path: string): SnapshotFile | undefined;
  /** Rejects for a file that is missing or `unreadable`. */
  read(path: string): Promise<TextView>;
}

export interface Snapshot extends Source {
  /** A bare repository that holds `tree`. */
  gitDir: string;
  tree: string;
  /** As they were taken: neither decoded nor masked. */
  bytes(path: string): Promise<Buffer>;
  close(): Promise<void>;
}

export interface ViewedFile extends TextView {
  path: string;
}

/** Undefined for binary content. */
export function viewOf(bytes: Uint8Array, key: string, path: string): TextView | undefined {
  const decoded = decodeText(bytes);
  if (!decoded) return undefined;
  const { text, secrets } = maskSecrets(decoded.text, key, path);
  return { lines: splitLines(text), secrets: secrets.map(({ line, kind }) => ({ line, kind })) };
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
