import { readFile, rename, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { hasCode } from '../../contracts/errors.ts';
import type { ProcessId } from '../../store/lock.ts';

export interface TemporalSettings {
  home: string;
  temporalBin?: string | undefined;
}

export type Notify = (line: string) => void;

/** The server that was started last, which may have ended since. Only the supervisor writes it. */
export interface ServerRecord extends ProcessId {
  port: number;
  /** It has started and is not about to stop. */
  serving: boolean;
}

export type ServerFiles = ReturnType<typeof serverFiles>;

export function serverFiles(home: string) {
  const folder = resolve(home, 'temporal');
  return {
    folder,
    database: join(folder, 'temporal.db'),
    /** Exists while the database is being set up, and so holds no run. */
    unfinished: join(folder, 'unfinished'),
    /** Holds the path of the binary that made the database. */
    maker: join(folder, 'maker'),
    log: join(folder, 'server.log'),
    record: join(folder, 'server.json'),
    /** Held by the supervisor, which alone may start a server. */
    lock: join(folder, 'supervisor.lock'),
    /** A mark for each open connection. */
    users: join(folder, 'users'),
  };
}

export async function readRecord(files: ServerFiles): Promise<ServerRecord | undefined> {
  try {
    return JSON.parse(await readFile(files.record, 'utf8'));
  } catch (error) {
    // A power cut can leave the file empty, and leaves no server.
    if (error instanceof SyntaxError || hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export async function writeRecord(files: ServerFiles, record: ServerRecord): Promise<void> {
  await writeFile(`${files.record}.draft`, JSON.stringify(record));
  await rename(`${files.record}.draft`, files.record);
}

export function addressOf({ port }: { port: number }): string {
  return `127.0.0.1:${port}`;
}
