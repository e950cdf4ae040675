import { createHash } from 'node:crypto';

const SMALLEST_MEAN_BYTES = 128 * 1024;
const LARGEST_MEAN_BYTES = 4 * 1024 * 1024;
/** The mean doubles after about this many parts, so that a large repository does not get thousands. */
const PARTS_A_SIZE = 128;

/** Cuts a series of files into parts by their names and sizes, so that an edit leaves all other parts as they were. */
export class Splitter {
  private totalBytes = 0;

  endsAfter(path: string, bytes: number): boolean {
    this.totalBytes += bytes;
    const wanted = 2 ** Math.floor(Math.log2(this.totalBytes / PARTS_A_SIZE));
    const meanBytes = Math.min(LARGEST_MEAN_BYTES, Math.max(SMALLEST_MEAN_BYTES, wanted));
    return createHash('md5').update(path).digest().readUInt32BE() / 2 ** 32 < bytes / meanBytes;
  }
}
