import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { LRUCache } from 'lru-cache';
import { Viewer } from '../client/inspect/viewer.ts';
import type { Session } from '../client/session.ts';
import { UsageError } from '../contracts/errors.ts';
import { findRun } from '../record/runs.ts';

/** The folder to which an agent is kept. The store also holds other projects' runs, with their code. */
export class AllowedFolder {
  private readonly viewers = new LRUCache<string, Viewer>({ max: 4 });

  private constructor(
    readonly session: Session,
    private readonly root: string,
  ) {}

  static async around(session: Session, folder: string): Promise<AllowedFolder> {
    const root = await realpath(folder).catch(() => {
      throw new UsageError(`${resolve(folder)} does not exist. Name a repository or a folder.`);
    });
    return new AllowedFolder(session, root);
  }

  /** Takes a real path. */
  holds(path: string): boolean {
    const way = relative(this.root, path);
    return !isAbsolute(way) && way.split(sep)[0] !== '..';
  }

  async locate(path: string): Promise<string> {
    const real = await realpath(resolve(this.root, path)).catch(() => undefined);
    if (real && this.holds(real)) return real;
    throw new UsageError(`${path} is not in ${this.root}. Name something that is, or leave it out.`);
  }

  /** Whole ids only: the answer to a prefix could name other runs. */
  async open(run: string): Promise<Viewer> {
    const manifest = await findRun(this.session, run).catch((error) => {
      if (!(error instanceof UsageError)) throw error;
    });
    if (manifest?.run !== run || !this.holds(manifest.request.path)) {
      throw new UsageError(`There is no run "${run}" of ${this.root}. list_runs gives their ids.`);
    }
    const viewer = this.viewers.get(manifest.nonce) ?? new Viewer(this.session, manifest);
    this.viewers.set(manifest.nonce, viewer);
    return viewer;
  }
}
