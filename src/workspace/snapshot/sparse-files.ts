import { BlobReader } from '../git/blob-reader.ts';
import { git } from '../git/git.ts';
import { indexRecord, Mode } from '../git/objects.ts';
import { type Entry, records } from '../git/target.ts';
import { NOT_CHECKED_OUT, TOO_LARGE } from './classify.ts';

/** The files that a sparse checkout has in its index and not on disk. */
export class SparseFiles {
  private readonly reader: BlobReader;
  private available: Promise<Map<string, { mode: string; id: string }>> | undefined;

  constructor(private readonly cwd: string) {
    this.reader = new BlobReader({ cwd });
  }

  async entryOf(path: string, raw: string, maxBytes: number): Promise<Entry> {
    this.available ??= this.list();
    const found = (await this.available).get(raw);
    if (!found) return { path, mode: Mode.file, bytes: 0, unreadable: NOT_CHECKED_OUT };
    const content = await this.reader.read(found.id);
    if (content.length > maxBytes) return { path, mode: found.mode, bytes: content.length, unreadable: TOO_LARGE };
    return { path, mode: found.mode, content };
  }

  close(): Promise<void> {
    return this.reader.close();
  }

  /** Leaves out what a partial clone lacks, since asking for it would fetch it. */
  private async list() {
    const { cwd } = this;
    const [index, objects] = await Promise.all([
      git(['ls-files', '-z', '--stage'], { cwd }),
      git(['rev-list', '--objects', '--missing=print', '--quiet', '--no-walk', 'HEAD'], { cwd }),
    ]);
    const missing = new Set(objects.toString().split('\n'));
    const present = records(index)
      .map(indexRecord)
      .filter(({ id }) => !missing.has(`?${id}`));
    return new Map(present.map((file) => [file.name, file]));
  }
}
