// A git folder that lies beside a worktree, out of its commands' reach. They get a copy, which Muster never reads.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BlobReader } from '../../git/blob-reader.ts';
import { type GitOptions, git } from '../../git/git.ts';

export const BRANCH = 'refs/heads/muster';

const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = false
\tfilemode = true
\tautocrlf = false
\tsafecrlf = false
\ttrustctime = false
\tprotectNTFS = false
[submodule]
\tactive = .
`;
/** The folder can be made again at any time, so nothing in it has to reach the disk. */
const ENVIRONMENT = { GIT_ATTR_NOSYSTEM: '1', GIT_CONFIG_PARAMETERS: "'core.fsync=none'" };

export class TrustedGit {
  readonly objects: string;
  private head: string | undefined;

  constructor(
    private readonly gitDir: string,
    private readonly tree: string,
    private readonly borrowed: string,
  ) {
    this.objects = join(gitDir, 'objects');
    writeGitFolder(gitDir, [borrowed]);
  }

  /** For what reads no file of the tree. */
  run(args: string[], input?: GitOptions['input']): Promise<Buffer> {
    return git(args, { gitDir: this.gitDir, input, env: ENVIRONMENT });
  }

  /** `paths` go to its standard input. With `index`, it works on a second index of that name. */
  runInTree(
    args: string[],
    paths: string[] = [],
    more: { index?: string; signal?: AbortSignal } = {},
  ): Promise<Buffer> {
    const { gitDir, tree } = this;
    const env = { ...ENVIRONMENT, GIT_WORK_TREE: tree, GIT_INDEX_FILE: join(gitDir, more.index ?? 'index') };
    return git(args, { gitDir, cwd: tree, env, signal: more.signal, input: paths.map((path) => `${path}\0`).join('') });
  }

  openReader(): BlobReader {
    return new BlobReader({ gitDir: this.gitDir });
  }

  /** Moves HEAD and the index to `commit`, and writes those of its files that the tree lacks. */
  async checkOut(commit: string, missing: string[]): Promise<void> {
    if (commit !== this.head) await this.runInTree(['read-tree', '--reset', commit]);
    this.head = commit;
    if (missing.length > 0) await this.runInTree(['checkout-index', '--force', '--index', '-z', '--stdin'], missing);
  }

  /** Makes a second index of HEAD, which knows nothing of the files on disk, and returns its name. */
  async blankIndex(): Promise<string> {
    const index = 'blank-index';
    for (const name of [index, `${index}.lock`]) rmSync(join(this.gitDir, name), { force: true });
    await this.runInTree(['read-tree', `${this.head}`], [], { index });
    return index;
  }

  /** Has the index note the files' times, which plumbing such as `git diff-index` goes by. */
  async refresh(): Promise<void> {
    await this.runInTree(['update-index', '-q', '--ignore-submodules', '--refresh']);
  }

  /** Gives the tree a `.git` with the same HEAD and index, which borrows all its objects. */
  lendCopy(): void {
    const copy = join(this.tree, '.git');
    writeGitFolder(copy, [this.objects, this.borrowed]);
    writeFileSync(join(copy, BRANCH), `${this.head}\n`);
    copyFileSync(join(this.gitDir, 'index'), join(copy, 'index'));
  }
}

function writeGitFolder(gitDir: string, borrowed: string[]): void {
  for (const folder of [dirname(BRANCH), 'objects/info', 'info', 'hooks']) {
    mkdirSync(join(gitDir, folder), { recursive: true });
  }
  const files = {
    HEAD: `ref: ${BRANCH}\n`,
    config: CONFIG,
    'objects/info/alternates': `${borrowed.join('\n')}\n`,
    // Overrides every .gitattributes, so no filter runs even where a command's git reads the user's own settings.
    'info/attributes': '* -filter\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(gitDir, name), text);
}
