import { statfsSync } from 'node:fs';

const LEAST_FREE_BYTES = 64 * 1024;

/** False for what is no local folder. */
export function isDiskFull(folder: string): boolean {
  try {
    const { bavail, bfree, blocks, bsize } = statfsSync(folder);
    return blocks > 0 && (process.getuid?.() === 0 ? bfree : bavail) * bsize < LEAST_FREE_BYTES;
  } catch {
    return false;
  }
}
