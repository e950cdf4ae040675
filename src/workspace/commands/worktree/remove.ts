import { chmodSync, lstatSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { sep } from 'node:path';
import { hasCode } from '../../../contracts/errors.ts';
import { yieldIfBusy } from '../event-loop.ts';

const RETRIES = 3;

/** Follows no link, never holds up the process for long, and works where a command has taken away the right to write. */
export async function removeAll(path: string | Buffer, retries = RETRIES): Promise<void> {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return;
    if (stats.isDirectory()) {
      if ((stats.mode & 0o700) !== 0o700) chmodSync(path, 0o700);
      const folder = Buffer.concat([Buffer.from(path), Buffer.from(sep)]);
      for (const name of readdirSync(path, 'buffer')) await removeAll(Buffer.concat([folder, name]));
      rmdirSync(path);
    } else unlinkSync(path);
  } catch (error) {
    // Another process may be removing it too, or still writing to it.
    if (hasCode(error, 'ENOTEMPTY', 'EBUSY') && retries > 0) return removeAll(path, retries - 1);
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
  }
  await yieldIfBusy();
}
