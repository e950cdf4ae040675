import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { FilesystemStore } from '../../src/store/filesystem.ts';
import { openSnapshot } from '../../src/workspace/snapshot/open.ts';
import { takeSnapshot } from '../../src/workspace/snapshot/take.ts';
import { tempFolder } from '../support/repository.ts';

export function storageAt(home = tempFolder()) {
  return { home, store: new FilesystemStore(join(home, 'store')) };
}

export async function snapshotOf(path: string, options = {}, storage = storageAt()) {
  const ref = await takeSnapshot(storage, path, options);
  const snapshot = await openSnapshot(storage, ref);
  onTestFinished(snapshot.close);
  const paths = snapshot.files.map((file) => file.path);
  const reasons = Object.fromEntries(
    snapshot.files.map((file) => [file.path, file.unreadable ?? file.foreign ?? 'text']),
  );
  return { storage, ref, snapshot, paths, reasons };
}
