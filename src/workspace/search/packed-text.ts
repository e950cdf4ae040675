// A snapshot's masked text, in a few large files under the home, for ripgrep to read. Each starts with a line that gives
// its checksum and the lines of each of its files. It is named after its content, so later snapshots share it.

import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import pLimit from 'p-limit';
import type { SnapshotFile } from '../../contracts/snapshot.ts';
import { shortHash } from '../../store/artifacts.ts';
import { replaceFile } from '../../store/replace-file.ts';
import type { Source } from '../source.ts';
import { Splitter } from './splitter.ts';

export interface Part {
  name: string;
  files: SnapshotFile[];
  /** For each file, how many of the part's lines lie before it. The first line is its header. */
  starts: number[];
}

/** The wanted files that lie in one part. */
export interface Selection {
  index: number;
  wanted: SnapshotFile[];
}

interface Division {
  selections: Selection[];
  /** Those that are not this snapshot's own, such as edited ones. */
  loose: SnapshotFile[];
}

export class PackedText {
  private readonly divisions = new WeakMap<readonly SnapshotFile[], Division>();
  private groups: SnapshotFile[][] | undefined;
  private readonly parts = new Map<number, Promise<Part>>();
  private readonly oneAtATime = pLimit(1);

  /** `edition` stands for all that decides how a file is masked. */
  constructor(
    readonly folder: string,
    private readonly source: Pick<Source, 'files' | 'read'>,
    private readonly edition: unknown,
  ) {}

  /** `files` are in path order. */
  select(files: readonly SnapshotFile[]): Division {
    const division = this.divisions.get(files) ?? this.divide(files);
    this.divisions.set(files, division);
    return division;
  }

  private divide(files: readonly SnapshotFile[]): Division {
    this.groups ??= groupsOf(this.source.files);
    const selections: Selection[] = [];
    const loose: SnapshotFile[] = [];
    let next = 0;
    for (const [index, group] of this.groups.entries()) {
      if (next === files.length || (group.at(-1)?.path ?? '') < (files[next]?.path ?? '')) continue;
      const wanted: SnapshotFile[] = [];
      for (const own of group) {
        for (let file = files[next]; file && (file === own || file.path <= own.path); file = files[++next])
          (file === own ? wanted : loose).push(file);
      }
      if (wanted.length > 0) selections.push({ index, wanted: wanted.length === group.length ? group : wanted });
    }
    return { selections, loose: loose.concat(files.slice(next)) };
  }

  /** Makes it, or checks the one that is there, when it is first asked for. */
  part(index: number): Promise<Part> {
    const part = this.parts.get(index) ?? this.oneAtATime(() => this.prepare(this.groups?.[index] ?? []));
    this.parts.set(index, part);
    return part;
  }

  /** Has every part checked again. */
  distrust(): void {
    this.parts.clear();
  }

  private async prepare(files: SnapshotFile[]): Promise<Part> {
    const name = shortHash([this.edition, files], 24);
    const path = join(this.folder, name);
    const counts = countsIn(await readFile(path).catch(() => Buffer.alloc(0))) ?? (await this.write(path, files));
    const starts = [1];
    for (const count of counts) starts.push((starts.at(-1) ?? 0) + count);
    return { name, files, starts };
  }

  private async write(path: string, files: SnapshotFile[]): Promise<number[]> {
    const views = await Promise.all(files.map((file) => this.source.read(file.path)));
    const counts = views.map(({ lines }) => lines.length);
    const text = views.map(({ lines }) => (lines.length > 0 ? `${lines.join('\n')}\n` : '')).join('');
    const body = `${counts.join()}\n${text}`;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await replaceFile(path, `${checksumOf(body)}${body}`, 0o600);
    return counts;
  }
}

function groupsOf(files: readonly SnapshotFile[]): SnapshotFile[][] {
  const splitter = new Splitter();
  const groups: SnapshotFile[][] = [[]];
  for (const file of files.filter(({ unreadable }) => !unreadable)) {
    groups.at(-1)?.push(file);
    if (splitter.endsAfter(file.path, file.bytes)) groups.push([]);
  }
  return groups;
}

function countsIn(content: Buffer): number[] | undefined {
  const start = checksumOf('').length;
  if (content.toString('latin1', 0, start) !== checksumOf(content.subarray(start))) return undefined;
  return content.length > start
    ? content.toString('latin1', start, content.indexOf('\n')).split(',').map(Number)
    : undefined;
}

function checksumOf(body: string | Buffer): string {
  return `${crc32(body).toString(16).padStart(8, '0')} `;
}
