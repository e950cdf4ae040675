import { UsageError } from '../../contracts/errors.ts';
import { emptyOnStatus1, GitError, git } from './git.ts';

/** The user's own repository. Nothing here touches its working tree or its index. */
export class Repository {
  constructor(readonly path: string) {}

  async ask(args: string[]): Promise<string> {
    return (await git(args, { cwd: this.path }).catch(emptyOnStatus1)).toString().trim();
  }

  /** The commit that a name stands for; empty if none. */
  resolve(name: string): Promise<string> {
    return this.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
  }

  /** The branch that is checked out; null on a detached HEAD. */
  async currentBranch(): Promise<string | null> {
    return (await this.ask(['symbolic-ref', '--quiet', 'HEAD'])).replace(/^refs\/heads\//, '') || null;
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return (await this.ask(['merge-base', commit, of])) === commit;
  }

  async checkBranchName(name: string): Promise<void> {
    const normal = await this.ask(['check-ref-format', '--normalize', `refs/heads/${name}`]);
    if (normal === `refs/heads/${name}` && !name.startsWith('-') && name !== 'HEAD' && name.length <= 200) return;
    throw new UsageError(`"${name}" cannot be the name of a branch. Choose one such as muster/new-logger.`);
  }

  /** The branch that keeps one of this name from being made. Git cannot have both `a` and `a/b`. */
  async branchInTheWay(name: string): Promise<string | undefined> {
    const branches = (await this.ask(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'])).split('\n');
    return branches.find((other) => other === name || other.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  }

  /** The name itself, or the first like it that is free. */
  async freeBranchName(name: string): Promise<string> {
    for (let [stem, nth] = [name, 1]; ; nth++) {
      const candidate = nth === 1 ? stem : `${stem}-${nth}`;
      const obstacle = await this.branchInTheWay(candidate);
      if (!obstacle) return candidate;
      if (candidate.startsWith(`${obstacle}/`)) [stem, nth] = [stem.replaceAll('/', '-'), 0];
    }
  }

  /** Sets a ref, or deletes it, only if it still is `expected`. An empty value is a ref that does not exist. */
  async swapRef(ref: string, expected: string, value: string, reason: string): Promise<boolean> {
    const change = value ? [ref, value, expected] : ['-d', ref, expected];
    try {
      await git(['update-ref', '--no-deref', '-m', reason, ...change], { cwd: this.path });
      return true;
    } catch (error) {
      if (error instanceof GitError && (await this.resolve(ref)) !== expected) return false;
      throw error;
    }
  }

  /** As a commit names its author. */
  async identity(): Promise<string> {
    const [name, email] = await Promise.all([this.ask(['config', 'user.name']), this.ask(['config', 'user.email'])]);
    const plain = (text: string) => text.replace(/[<>\n]/g, '');
    return name && email ? `${plain(name)} <${plain(email)}>` : 'Muster <muster@localhost>';
  }

  /** The paths under a folder that differ from HEAD, or that git does not know and does not ignore. */
  async uncommitted(prefix: string): Promise<string[]> {
    const args = ['status', '--porcelain', '-z', '--no-renames', '--ignore-submodules=all', '--', prefix || '.'];
    const entries = (await git(args, { cwd: this.path })).toString().split('\0');
    return entries.filter(Boolean).map((entry) => entry.slice(3));
  }
}
