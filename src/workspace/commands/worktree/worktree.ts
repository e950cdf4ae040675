// A reusable folder that is brought to a given layout by rewriting only what differs. The calls are synchronous
// because thousands of them through the thread pool take five times as long.
import { isUtf8 } from 'node:buffer';
import { chmodSync, lstatSync, lutimesSync, mkdirSync, readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { yieldIfBusy } from '../event-loop.ts';
import { removeAll } from './remove.ts';

/** Files are dated this far back, so that any later write shows, also to git, which counts in whole seconds. */
const BACKDATE_MS = 2000;

export interface LayoutFile {
  /** The same for the same content and mode. */
  id: string;
  /** Absent for a file that git checks out. */
  create?(target: string): void;
}

/** By paths from the top of the repository. */
export interface Layout {
  files: Map<string, LayoutFile>;
  /** Each after the folder that holds it. */
  folders: Set<string>;
}

export class Worktree {
  readonly tree: string;
  readonly scratch: string;
  private readonly written = new Map<string, { id: string; stats: Stats }>();

  constructor(folder: string) {
    this.tree = join(folder, 'tree');
    this.scratch = join(folder, 'tmp');
  }

  /**
   * Afterwards the tree holds the layout and nothing else. No link that a command left is followed, and nothing that it
   * left is there when `checkOut` is called.
   */
  async resetTo(layout: Layout, checkOut: (paths: string[]) => Promise<void>): Promise<void> {
    await removeAll(this.scratch);
    mkdirSync(this.scratch, { recursive: true, mode: 0o700 });
    if (!lstatSync(this.tree, { throwIfNoEntry: false })?.isDirectory()) await removeAll(this.tree);
    mkdirSync(this.tree, { recursive: true });
    chmodSync(this.tree, 0o755);
    const kept = await this.prune(layout);
    for (const folder of layout.folders) {
      if (kept.has(folder)) continue;
      mkdirSync(join(this.tree, folder));
      await yieldIfBusy();
    }
    const missing = [...layout.files].filter(([path]) => !kept.has(path));
    await checkOut(missing.flatMap(([path, { create }]) => (create ? [] : path)));
    const date = new Date(Date.now() - BACKDATE_MS);
    for (const [path, { id, create }] of missing) {
      create?.(join(this.tree, path));
      this.stamp(path, id, date, date);
      await yieldIfBusy();
    }
  }

  /** Has the next `resetTo` write every file again. */
  forget(): void {
    this.written.clear();
  }

  /** Starts the watch that `wasRead` reports on. */
  async watchReads(): Promise<void> {
    for (const [path, { id, stats }] of this.written) {
      this.stamp(path, id, new Date(0), stats.mtime);
      await yieldIfBusy();
    }
  }

  /** Always false on a file system that keeps no times of access. */
  wasRead(path: string, now: Stats): boolean {
    return this.written.get(path)?.stats.atimeMs !== now.atimeMs;
  }

  /** Whether the file is as `resetTo` left it. */
  isUntouched(path: string, now: Stats): boolean {
    const then = this.written.get(path)?.stats;
    return (
      then?.ino === now.ino &&
      then.size === now.size &&
      then.mode === now.mode &&
      then.mtimeMs === now.mtimeMs &&
      then.ctimeMs === now.ctimeMs
    );
  }

  /** What is in the tree, but not below the folders that `enters` turns down. */
  async walk(enters: (path: string, stats: Stats) => boolean): Promise<void> {
    const folders = [''];
    for (const folder of folders) {
      for (const name of readdirSync(`${this.tree}/${folder}`)) {
        const path = folder + name;
        const stats = lstatSync(`${this.tree}/${path}`, { throwIfNoEntry: false });
        if (!stats) await removeUnnameable(`${this.tree}/${folder}`);
        else if (enters(path, stats) && stats.isDirectory()) folders.push(`${path}/`);
        await yieldIfBusy();
      }
    }
  }

  private async prune({ files, folders }: Layout): Promise<Set<string>> {
    const kept = new Set<string>();
    const strays: string[] = [];
    await this.walk((path, stats) => {
      const belongs = stats.isDirectory()
        ? folders.has(path) && (stats.mode & 0o700) === 0o700
        : this.isUntouched(path, stats) && this.written.get(path)?.id === files.get(path)?.id;
      if (belongs) kept.add(path);
      else strays.push(path);
      return belongs;
    });
    for (const path of strays) await removeAll(join(this.tree, path));
    return kept;
  }

  private stamp(path: string, id: string, accessed: Date, modified: Date): void {
    const target = join(this.tree, path);
    lutimesSync(target, accessed, modified);
    this.written.set(path, { id, stats: lstatSync(target) });
  }
}

/** Names that are not UTF-8, which no snapshot and no change can hold. */
async function removeUnnameable(folder: string): Promise<void> {
  for (const name of readdirSync(folder, 'buffer').filter((each) => !isUtf8(each))) {
    await removeAll(Buffer.concat([Buffer.from(folder), name]));
  }
}
