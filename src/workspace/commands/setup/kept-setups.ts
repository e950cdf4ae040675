// The setups of one machine, each in a folder of its own:
//   tree/        what it made
//   caches/      the package caches that it filled, if it ran in the sandbox
//   setup.json   written once that is whole, so a crash leaves nothing that looks finished
//   artifacts/   the tracked files that it changed
//   runs/        a file for each run that has used it
//   users/       a mark for each process that uses it now
import { existsSync } from 'node:fs';
import { readdir, realpath, rm, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { CommandResult } from '../../../contracts/changes.ts';
import { getArtifact, putArtifact } from '../../../store/artifacts.ts';
import { FilesystemStore } from '../../../store/filesystem.ts';
import { leaveMark, sweepMarks } from '../../../store/lock.ts';
import { checksummed, getJson, type Store, unlessDamaged } from '../../../store/store.ts';
import { freshFolder } from '../worktree/pool.ts';
import { removeAll } from '../worktree/remove.ts';
import type { Inputs } from './inputs.ts';
import type { MadeFiles } from './made-files.ts';

const FOLDER = 'setups';
const RECORD = 'setup.json';
const MAX_KEPT = 8;
/** A new folder gets its first mark well within this time. */
const UNMARKED_MS = 60_000;

export interface KeptSetup {
  result: CommandResult;
  made: MadeFiles;
  /** The run that ran it. */
  run: string;
  createdMs: number;
  recipe: string;
  inputs: Inputs;
  /** Of those inputs. */
  hash: string;
  /** False if it made nothing here: its work then lies elsewhere, and nothing tells whether that is still there. */
  isReusable: boolean;
}

/** One run's hold on them, in one process. */
export class KeptSetups {
  private readonly marks: string[] = [];

  constructor(
    private readonly home: string,
    private readonly store: Store,
    private readonly run: string,
  ) {}

  /** The newest that `fits`, of those that this run has used or, unless it is `fresh`, of all. */
  async find(fits: (setup: KeptSetup, isOwn: boolean) => boolean, fresh: boolean): Promise<KeptSetup | undefined> {
    const found: { folder: string; setup: KeptSetup; isOwn: boolean }[] = [];
    for (const folder of await foldersIn(this.home)) {
      const setup = await unlessDamaged(getJson<KeptSetup>(new FilesystemStore(folder), RECORD));
      const isOwn = isUsedBy(folder, this.run);
      if (setup && (isOwn || (setup.isReusable && !fresh)) && fits(setup, isOwn)) found.push({ folder, setup, isOwn });
    }
    found.sort((a, b) => Number(b.isOwn) - Number(a.isOwn) || b.setup.createdMs - a.setup.createdMs);
    for (const { folder, setup } of found) if (await this.take(folder, setup)) return setup;
    return undefined;
  }

  /** A folder to run a setup in. */
  async reserve(): Promise<string> {
    const folder = freshFolder(resolve(this.home, FOLDER));
    await this.mark(folder);
    return folder;
  }

  /** Also removes the least recently used, beyond the limit. */
  async keep(folder: string, setup: KeptSetup): Promise<void> {
    const files = new FilesystemStore(folder);
    await copyChanges(setup, this.store, files);
    await files.put(`runs/${this.run}`, '');
    await files.put(RECORD, checksummed(setup));
    await removeOldest(this.home);
  }

  async release(): Promise<void> {
    for (const mark of this.marks.splice(0)) await rm(mark, { force: true });
  }

  private async take(folder: string, setup: KeptSetup): Promise<boolean> {
    const files = new FilesystemStore(folder);
    // The mark comes before the look, and `removeOldest` looks for marks after it has withdrawn the record.
    await this.mark(folder);
    const { tree, dependencies, caches = [] } = setup.made;
    const parts = [
      join(folder, RECORD),
      tree,
      ...dependencies.map((path) => join(tree, path)),
      ...caches.map(({ source }) => source),
    ];
    // A home that was copied or moved has records of trees that lie elsewhere.
    if (dirname(tree) !== (await realpath(folder)) || !parts.every((path) => existsSync(path))) return false;
    if (!(await unlessDamaged(copyChanges(setup, files, this.store).then(() => true)))) return false;
    await files.put(`runs/${this.run}`, '', { durable: false });
    return true;
  }

  private async mark(folder: string): Promise<void> {
    this.marks.push(await leaveMark(join(folder, 'users')));
  }
}

/** The folders of those that no process uses now, and none of `runs` has used. */
export async function spareSetups(home: string, runs: string[]): Promise<string[]> {
  const spare: string[] = [];
  for (const folder of await foldersIn(home)) {
    if (!runs.some((run) => isUsedBy(folder, run)) && !(await isInUse(folder))) spare.push(folder);
  }
  return spare;
}

/** If the folder is a setup's, no run takes it from now on. */
export async function withdrawSetup(folder: string): Promise<void> {
  if (basename(dirname(folder)) === FOLDER) await removeAll(join(folder, RECORD));
}

async function removeOldest(home: string): Promise<void> {
  const changedMs = async (path: string) => (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
  const [whole, spare]: [{ folder: string; usedMs: number }[], string[]] = [[], []];
  for (const folder of await foldersIn(home)) {
    if (existsSync(join(folder, RECORD))) whole.push({ folder, usedMs: await changedMs(join(folder, 'runs')) });
    else if (Date.now() - (await changedMs(folder)) > UNMARKED_MS) spare.push(folder);
  }
  whole.sort((a, b) => b.usedMs - a.usedMs);
  for (const folder of [...spare, ...whole.slice(MAX_KEPT).map((each) => each.folder)]) {
    if (await isInUse(folder)) continue;
    await withdrawSetup(folder);
    if (!(await isInUse(folder))) await removeAll(folder);
  }
}

/** A setup may outlive the run that stored its changes, and be used with another store. */
async function copyChanges({ result }: KeptSetup, from: Store, to: Store): Promise<void> {
  for (const content of Object.values(result.changes ?? {})) {
    if (content) await putArtifact(to, await getArtifact(from, content.ref));
  }
}

async function foldersIn(home: string): Promise<string[]> {
  const parent = resolve(home, FOLDER);
  return (await readdir(parent).catch(() => [])).map((name) => join(parent, name));
}

function isUsedBy(folder: string, run: string): boolean {
  return existsSync(join(folder, 'runs', run));
}

async function isInUse(folder: string): Promise<boolean> {
  return (await sweepMarks(join(folder, 'users'))).length > 0;
}
