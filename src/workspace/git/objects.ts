// Git's own formats: modes, the ids of blobs, listings, and the commands of `git fast-import`.
import { createHash } from 'node:crypto';

export const Mode = { file: '100644', executable: '100755', link: '120000', submodule: '160000', folder: '040000' };

/** Of the mode that a file has on disk, git keeps only whether its owner may run it. */
export function modeOf(stats: { mode: number }): string {
  return stats.mode & 0o100 ? Mode.executable : Mode.file;
}

export function blobIdOf(bytes: Buffer): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

/** A record of `git ls-tree -z`. It has a size only with `--long`. */
export function treeRecord(record: string): { mode: string; id: string; size: number; name: string } {
  const tab = record.indexOf('\t');
  const [mode = '', , id = '', size] = record.slice(0, tab).split(/ +/);
  return { mode, id, size: Number(size), name: record.slice(tab + 1) };
}

/** A record of `git ls-files -z --stage`. */
export function indexRecord(record: string): { mode: string; id: string; name: string } {
  const [mode = '', id = ''] = record.split(' ', 2);
  return { mode, id, name: record.slice(record.indexOf('\t') + 1) };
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
