import type { Changes } from '../../../contracts/changes.ts';
import type { Store } from '../../../store/store.ts';
import { changeAt, getContent, isSameContent } from '../../editing/content.ts';
import { importFile, importPath, Mode } from '../../git/objects.ts';
import type { CloneSource, TrackedFile } from './clone-source.ts';
import { BRANCH, type TrustedGit } from './trusted-git.ts';

/** Fixed, so that the same files are the same commit. Build tools put it in zip files, which begin in 1980. */
const COMMIT_TIME = Date.UTC(2000, 0) / 1000;
const MESSAGE = 'The files under test\n';

/** Makes a commit of each set of changes from the one before, so that a file's content is read only once. */
export class Committer {
  private last: { changes: Changes; tree: string; commit?: string };
  private readonly imported = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly source: CloneSource,
    private readonly git: TrustedGit,
  ) {
    this.last = { changes: {}, tree: source.repositories[0].start };
  }

  /** Returns the commit, and the paths in which it differs from the last one. */
  async commit(changes: Changes): Promise<{ commit: string; differing: string[] }> {
    const differing = Object.keys({ ...this.last.changes, ...changes }).filter(
      (path) => !isSameContent(this.fileAt(this.last.changes, path), this.fileAt(changes, path)),
    );
    if (this.last.commit && differing.length === 0) return { commit: this.last.commit, differing };
    const answers = await this.git.run(['fast-import', '--quiet', '--done'], this.commands(changes, differing));
    const [, tree = '', commit = ''] = /tree (\w+).*\n(\w+)/.exec(answers.toString()) ?? [];
    this.last = { changes, tree, commit };
    return { commit, differing };
  }

  private async *commands(changes: Changes, paths: string[]): AsyncGenerator<string | Buffer> {
    const { prefix } = this.source;
    yield `commit ${BRANCH}\nmark :1\ncommitter Muster <> ${COMMIT_TIME} +0000\ndata ${MESSAGE.length}\n${MESSAGE}`;
    yield `M ${Mode.folder} ${this.last.tree} ""\n`;
    // Deletions come first, so that a folder can take the place of a file.
    for (const path of paths) if (!this.fileAt(changes, path)) yield `D ${importPath(prefix + path)}\n`;
    for (const path of paths) {
      const [content, file] = [changeAt(changes, path), this.fileAt(changes, path)];
      if (content && !this.imported.has(content.blob)) {
        yield importFile(prefix + path, content.mode, await getContent(this.store, content));
        this.imported.add(content.blob);
      } else if (file) yield `M ${file.mode} ${file.blob} ${importPath(prefix + path)}\n`;
    }
    yield `ls ""\n\nget-mark :1\nreset ${BRANCH}\n\ndone\n`;
  }

  private fileAt(changes: Changes, path: string): TrackedFile | null | undefined {
    const { prefix, repositories } = this.source;
    const content = changeAt(changes, path);
    return content === undefined ? repositories[0].files.get(prefix + path) : content;
  }
}
