import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { hasCode } from '../contracts/errors.ts';
import { type Content, keyParts, type Store } from './store.ts';

// What only touches the page cache is done synchronously: handing it to a thread costs several times more than doing
// it. What waits for the disk, or may be large, goes to a thread.

const SMALL_BYTES = 256 * 1024;
const flush = promisify(fs.fsync);
const writeLarge = promisify(fs.writeFile);

export class FilesystemStore implements Store {
  constructor(readonly location: string) {}

  async get(key: string): Promise<Buffer | undefined> {
    const path = this.path(key);
    try {
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      return stats && (stats.size <= SMALL_BYTES ? fs.readFileSync(path) : await readFile(path));
    } catch (error) {
      return whenMissing(undefined)(error);
    }
  }

  async create(key: string, bytes: Uint8Array | string): Promise<boolean> {
    const path = this.path(key);
    const draft = await writeDraft(path, bytes, true);
    try {
      // Unlike a rename, a link fails if the name is taken.
      fs.linkSync(draft, path);
    } catch (error) {
      if (hasCode(error, 'EEXIST')) return false;
      throw error;
    } finally {
      fs.unlinkSync(draft);
    }
    await syncFolder(dirname(path));
    return true;
  }

  async put(key: string, bytes: Content, { durable = true } = {}): Promise<void> {
    const path = this.path(key);
    fs.renameSync(await writeDraft(path, bytes, durable), path);
    if (durable) await syncFolder(dirname(path));
  }

  async link(from: string, to: string): Promise<boolean> {
    const path = this.path(to);
    if (fs.existsSync(path)) return false;
    await makeFolder(dirname(path));
    try {
      fs.linkSync(this.path(from), path);
    } catch (error) {
      if (hasCode(error, 'EEXIST', 'ENOENT', 'EXDEV')) return false;
      throw error;
    }
    await syncFolder(dirname(path));
    return true;
  }

  async list(folder: string): Promise<string[]> {
    const names = await readdir(this.path(folder)).catch(whenMissing<string[]>([]));
    return names.filter((name) => !name.startsWith('.')).sort();
  }

  async remove(key: string): Promise<void> {
    await rm(this.path(key), { recursive: true, force: true });
  }

  private path(key: string): string {
    return join(this.location, ...keyParts(key));
  }
}

async function writeDraft(path: string, bytes: Content, durable: boolean): Promise<string> {
  const folder = dirname(path);
  if (!fs.existsSync(folder)) await makeFolder(folder);
  const draft = join(folder, `.${randomUUID()}`);
  const descriptor = fs.openSync(draft, 'wx');
  try {
    if (typeof bytes === 'function') for (const piece of bytes()) await writeLarge(descriptor, piece);
    else if (bytes.length <= SMALL_BYTES) fs.writeFileSync(descriptor, bytes);
    else await writeLarge(descriptor, bytes);
    if (durable) await flush(descriptor);
    return draft;
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Private, because the store holds the source of everything that was audited. */
async function makeFolder(folder: string): Promise<void> {
  const first = fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (let made = folder; first && made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return; // Folders cannot be opened there.
  const descriptor = fs.openSync(folder, 'r');
  await flush(descriptor).finally(() => fs.closeSync(descriptor));
}

function whenMissing<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return fallback;
    throw error;
  };
}
