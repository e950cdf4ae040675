import { basename, join, resolve } from 'node:path';
import type { Changes } from '../../../contracts/changes.ts';
import type { Store } from '../../../store/store.ts';
import type { CloneSource } from './clone-source.ts';
import { Committer } from './committer.ts';
import { layoutOf } from './layout.ts';
import { TrustedGit } from './trusted-git.ts';
import { type Layout, Worktree } from './worktree.ts';

/** A worktree as `git clone --recurse-submodules` would make it, of one commit that holds the files under test. */
export class Clone {
  readonly worktree: Worktree;
  /** Where the snapshot's files are, and commands start. */
  readonly cwd: string;
  /** Of the top repository. */
  readonly git: TrustedGit;
  /** The folders of git objects that a command must be able to read. */
  readonly objects: string[];
  private readonly submodules: { folder: string; commit: string; git: TrustedGit }[];
  private readonly committer: Committer;

  constructor(
    folder: string,
    store: Store,
    readonly source: CloneSource,
  ) {
    this.worktree = new Worktree(folder);
    const { tree } = this.worktree;
    const gitOf = (name: string, at: string) =>
      new TrustedGit(join(folder, 'git', name), resolve(tree, at), source.objects);
    this.cwd = resolve(tree, source.prefix);
    this.git = gitOf('top', '');
    this.submodules = source.repositories
      .slice(1)
      .map(({ folder: at, start }, index) => ({ folder: at, commit: start, git: gitOf(String(index), at) }));
    this.objects = [source.objects, this.git.objects, ...this.submodules.map(({ git }) => git.objects)];
    this.committer = new Committer(store, source, this.git);
  }

  /** Brings the tree, HEAD and the index to `base` with the changes, whatever the last command left. */
  async resetTo(base: Layout, changes: Changes): Promise<Layout> {
    const layout = layoutOf(base, this.source.prefix, changes);
    const { commit, differing } = await this.committer.commit(changes);
    if (differing.some((path) => basename(path) === '.gitattributes')) this.worktree.forget();
    const repositories = [
      ...this.submodules.filter(({ folder }) => layout.folders.has(folder.slice(0, -1))),
      { folder: '', commit, git: this.git },
    ].sort((a, b) => b.folder.length - a.folder.length);
    const written: TrustedGit[] = [];
    await this.worktree.resetTo(layout, async (missing) => {
      let rest = missing;
      // The innermost come first, so each is left with its own files.
      for (const { folder, commit: head, git } of repositories) {
        const own = rest.filter((path) => path.startsWith(folder)).map((path) => path.slice(folder.length));
        rest = rest.filter((path) => !path.startsWith(folder));
        await git.checkOut(head, own);
        if (own.length > 0) written.push(git);
      }
    });
    for (const git of written) await git.refresh();
    for (const { git } of repositories) git.lendCopy();
    return layout;
  }
}
