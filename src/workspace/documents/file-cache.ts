import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { shortHash } from '../../store/artifacts.ts';
import { replaceFile } from '../../store/replace-file.ts';

/** Keeps what was slow or costly to make of a document in `MUSTER_HOME`, until `gc`. */
export class FileCache {
  private readonly folder: string;

  constructor(home: string, name: 'embeddings' | 'ocr') {
    this.folder = join(home, name);
  }

  get(key: unknown): Promise<Buffer | undefined> {
    return readFile(this.pathOf(key)).catch(() => undefined);
  }

  async put(key: unknown, content: Uint8Array | string): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await replaceFile(this.pathOf(key), content);
  }

  private pathOf(key: unknown): string {
    return join(this.folder, shortHash(key, 40));
  }
}
