// Holds a command to its limits by polling, since the limits that the kernel enforces are not open to every user.

import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statfsSync, statSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import bytes from 'bytes';
import { groupBy, sum } from '../../contracts/collections.ts';

export interface CommandLimits {
  memoryBytes: number;
  /** What a command may add to its tree and its temporary folders. */
  diskBytes: number;
  processes: number;
}

export const USUAL_LIMITS: CommandLimits = { memoryBytes: 3 * 1024 ** 3, diskBytes: 2 * 1024 ** 3, processes: 512 };
const LOOK_EVERY_MS = 200;

interface Process {
  id: number;
  parent: number;
  group: number;
  residentBytes: number;
}

/** Settles with what was exceeded, or with nothing once `signal` trips. `folders` are those on disk that it may write. */
export async function watchLimits(
  root: number,
  folders: string[],
  limits: CommandLimits,
  signal: AbortSignal,
): Promise<string | undefined> {
  const over = (what: string, key: string) =>
    `Muster stopped the command: it ${what}. The playbook can raise \`limits.${key}\`.`;
  const disk = new DiskUse(folders);
  while (await sleep(LOOK_EVERY_MS, true, { signal }).catch(() => false)) {
    const own = familyOf(root, await listProcesses());
    if (own.length > limits.processes) return over(`had over ${limits.processes} processes`, 'processes');
    // Resident sizes count shared pages again for each process, so they are only a reason to look closer.
    const mayBeOver = sum(own, ({ residentBytes }) => residentBytes) > limits.memoryBytes;
    if (mayBeOver && sum(own, shareOfMemory) > limits.memoryBytes)
      return over(`used over ${bytes(limits.memoryBytes)} of memory`, 'memory');
    const room = limits.diskBytes - ramDiskBytes(own);
    if (room < 0 || (await disk.exceeds(room))) return over(`wrote over ${bytes(limits.diskBytes)}`, 'disk');
  }
  return undefined;
}

function familyOf(root: number, all: Process[]): Process[] {
  const children = groupBy(all, ({ parent }) => String(parent));
  const family = new Set(all.filter(({ group }) => group === root));
  for (const { id } of family) for (const child of children.get(String(id)) ?? []) family.add(child);
  return [...family];
}

async function listProcesses(): Promise<Process[]> {
  if (process.platform !== 'linux') {
    const { stdout } = await promisify(execFile)('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid=,rss=']).catch(() => ({
      stdout: '',
    }));
    return stdout.split('\n').map((line) => {
      const [id = 0, parent = 0, group = 0, kilobytes = 0] = line.trim().split(/\s+/).map(Number);
      return { id, parent, group, residentBytes: kilobytes * 1024 };
    });
  }
  return readdirSync('/proc')
    .filter(Number)
    .map((id) => {
      const status = procFile(id, 'status');
      return {
        id: Number(id),
        parent: field(status, 'PPid'),
        group: field(status, 'NSpgid'),
        residentBytes: field(status, 'VmRSS') * 1024,
      };
    });
}

function shareOfMemory({ id, residentBytes }: Process): number {
  return field(procFile(id, 'smaps_rollup'), 'Pss') * 1024 || residentBytes;
}

/** In the sandbox's own RAM disks, such as its /tmp, which can be seen only through one of its processes. */
function ramDiskBytes(family: Process[]): number {
  const outside = procFile('self', 'mounts');
  const inner = family.findLast(({ id }) => ![outside, ''].includes(procFile(id, 'mounts')));
  const mounts = inner ? [...procFile(inner.id, 'mounts').matchAll(/^\S+ (\S+) tmpfs rw/gm)] : [];
  const known = new Set([...outside.matchAll(/^\S+ (\S+) (?:dev)?tmpfs/gm)].map(([, path = '']) => deviceOf(path)));
  let total = 0;
  for (const [, mountPoint = ''] of mounts) {
    const path = `/proc/${inner?.id}/root${withoutOctalEscapes(mountPoint)}`;
    const device = deviceOf(path);
    if (!known.has(device)) total += usedBytes(path);
    known.add(device);
  }
  return total;
}

function withoutOctalEscapes(text: string): string {
  return text.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
}

/** Walking a tree is slow, so it waits until the whole disk, which others write to as well, has grown by enough. */
class DiskUse {
  private readonly startedMs = Date.now();
  private written = 0;
  private usedAtLastWalk: number;

  constructor(private readonly folders: string[]) {
    this.usedAtLastWalk = usedBytes(folders[0] ?? '.');
  }

  async exceeds(room: number): Promise<boolean> {
    const used = usedBytes(this.folders[0] ?? '.');
    this.usedAtLastWalk = Math.min(used, this.usedAtLastWalk);
    if (this.written + used - this.usedAtLastWalk <= room) return false;
    this.usedAtLastWalk = used;
    this.written = 0;
    for (const folder of this.folders) {
      for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
        const stats = await lstat(join(folder, name)).catch(() => undefined);
        if (stats && stats.ctimeMs >= this.startedMs - LOOK_EVERY_MS) this.written += stats.blocks * 512;
      }
    }
    return this.written > room;
  }
}

/** A process may end at any moment, and all of these then give nothing. */
function attempt<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}

const procFile = (id: number | string, name: string) => attempt(() => readFileSync(`/proc/${id}/${name}`, 'utf8'), '');
const field = (text: string, name: string) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0);
const deviceOf = (path: string) => attempt(() => statSync(path).dev, 0);

function usedBytes(path: string): number {
  const stats = attempt(() => statfsSync(path), undefined);
  return stats ? (stats.blocks - stats.bfree) * stats.bsize : 0;
}
