// Git's own formats: modes, the ids of blobs, and the commands of `git fast-import`.
import { createHash } from 'node:crypto';

export const Mode = { file: '100644', executable: '100755', link: '120000', submodule: '160000', folder: '040000' };

/** Of the mode that a file has on disk, git keeps only whether its owner may run it. */
export function modeOf(stats: { mode: number }): string {
  return stats.mode & 0o100 ? Mode.executable : Mode.file;
}

export function blobIdOf(bytes: Buffer): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

export function importData(bytes: Buffer, command = ''): Buffer {
  return Buffer.concat([Buffer.from(`${command}data ${bytes.length}\n`), bytes]);
}

export function importFile(path: string, mode: string, bytes: Buffer): Buffer {
  return importData(bytes, `M ${mode} inline ${importPath(path)}\n`);
}

export function importPath(path: string): string {
  return `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}
