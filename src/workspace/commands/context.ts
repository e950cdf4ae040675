import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Changes } from '../../contracts/changes.ts';
import { storeIdentity } from '../../store/identity.ts';
import { Draft } from '../editing/draft.ts';
import { ensureCache, type Storage } from '../snapshot/cache.ts';
import type { Snapshot } from '../source.ts';
import { commandEnvironment, installerEnvironment } from './environment.ts';
import { type Redactor, redactorFor } from './redaction.ts';
import type { PreparedClone } from './worktree/capture-changes.ts';
import { Clone } from './worktree/clone.ts';
import { type CloneSource, cloneSourceOf } from './worktree/clone-source.ts';
import type { Layout } from './worktree/worktree.ts';

/** What setup and the other commands of a run share: its files, its variables, and the masking of its output. */
export class CommandContext {
  readonly env: Record<string, string>;
  /** What no sandboxed command may see, wherever it lies. */
  readonly hidden: string[];
  private listed: CloneSource | undefined;
  private redact: Redactor | undefined;

  constructor(
    readonly storage: Storage,
    readonly snapshot: Snapshot,
    { env, checkout }: { env: Record<string, string>; checkout?: string },
  ) {
    this.hidden = [storage.home, storage.store.location, checkout ?? storage.home];
    // Git must not find a repository above the worktree, even once a command has removed its `.git`.
    this.env = { ...commandEnvironment(checkout), GIT_CEILING_DIRECTORIES: resolve(storage.home), ...env };
  }

  async source(): Promise<CloneSource> {
    this.listed ??= await cloneSourceOf(this.storage, this.snapshot);
    return this.listed;
  }

  async cloneAt(folder: string): Promise<Clone> {
    return new Clone(folder, this.storage.store, await this.source());
  }

  async prepare(clone: Clone, base: Layout, changes: Changes): Promise<PreparedClone> {
    const { storage, snapshot } = this;
    // The cache may be deleted at any time.
    if (!existsSync(clone.source.objects)) await ensureCache(storage, snapshot.ref);
    const layout = await clone.resetTo(base, changes);
    return { store: storage.store, clone, layout, draft: await Draft.of(storage.store, snapshot, changes) };
  }

  /** `roots` are the paths at which a command saw the snapshot's files. */
  async redactor(roots: string[]): Promise<(text: string) => string> {
    const { maskKey } = await storeIdentity(this.storage.store);
    const { GIT_CEILING_DIRECTORIES: _, ...env } = this.env;
    this.redact ??= await redactorFor(this.snapshot, { ...installerEnvironment(), ...env }, maskKey);
    const { redact } = this;
    return (text) => redact(text, roots);
  }
}
