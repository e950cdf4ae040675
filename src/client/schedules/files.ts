// A schedule belongs to the home in which it was added, since it needs that machine's files and credentials.

import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, UsageError } from '../../contracts/errors.ts';
import type { Manifest } from '../../contracts/manifest.ts';
import { replaceFile } from '../../store/replace-file.ts';
import type { Remote } from '../../workspace/git/clones.ts';

export interface Schedule {
  format: 1;
  name: string;
  target: string;
  when: string;
  server: Manifest['server'];
  /** The kind that it launches, and that launch's options. */
  kind: string;
  options: Record<string, unknown>;
  /** Cloned for each run, which is given the clone as its path. */
  remote?: Remote;
  /** When it was added or last resumed; and when it was paused, if it is. */
  since: string;
  pausedAt?: string;
}

/** A firing that a worker has taken up. It has a run, or the reason why not. */
export interface Fired {
  at: string;
  startedAt: string;
  endedAt?: string;
  run?: string;
  failure?: string;
  skipped?: string;
}

export interface Log {
  /** Oldest first. */
  fired: Fired[];
  /** The run that the latest was compared with. */
  baseline?: string;
}

function schedulesFolder(home: string): string {
  return join(home, 'schedules');
}

/** Tells this home's schedules from others' in one namespace. It is also the name of their task queue. */
export async function queueOf(home: string): Promise<string> {
  const file = join(schedulesFolder(home), '.queue');
  await mkdir(schedulesFolder(home), { recursive: true, mode: 0o700 });
  await writeFile(file, `muster-schedules-${randomBytes(8).toString('hex')}`, { flag: 'wx' }).catch((error) => {
    if (!hasCode(error, 'EEXIST')) throw error;
  });
  return readFile(file, 'utf8');
}

export async function scheduleNames(home: string): Promise<string[]> {
  const names = await readdir(schedulesFolder(home)).catch(() => []);
  return names.flatMap((name) => /^(\w.*)\.json$/.exec(name)?.[1] ?? []).sort();
}

export function findSchedule(home: string, name: string): Promise<Schedule | undefined> {
  return read(fileOf(home, name, 'json'));
}

export function writeSchedule(home: string, schedule: Schedule): Promise<void> {
  return replaceFile(fileOf(home, schedule.name, 'json'), JSON.stringify(schedule, null, 2));
}

export async function readLog(home: string, name: string): Promise<Log> {
  return (await read<Log>(fileOf(home, name, 'log'))) ?? { fired: [] };
}

export function writeLog(home: string, name: string, log: Log): Promise<void> {
  return replaceFile(fileOf(home, name, 'log'), JSON.stringify(log));
}

export async function removeFiles(home: string, name: string): Promise<void> {
  for (const ending of ['json', 'log'] as const) await rm(fileOf(home, name, ending), { force: true });
}

function fileOf(home: string, name: string, ending: 'json' | 'log'): string {
  return join(schedulesFolder(home), `${name}.${ending}`);
}

async function read<T>(file: string): Promise<T | undefined> {
  try {
    return JSON.parse(await readFile(file, 'utf8'));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw new UsageError(
      `${file} cannot be read. Remove its schedule with \`muster schedule remove\`, and add it again.`,
    );
  }
}
