import type { Changes } from '../../contracts/changes.ts';
import type { Store } from '../../store/store.ts';
import { git } from '../git/git.ts';
import type { Snapshot } from '../source.ts';
import { importChanges } from './content.ts';

/** Loose objects, because two imports of the same content would fight over one pack's name. */
const IMPORT_SETTINGS = {
  GIT_CONFIG_PARAMETERS: "'fastimport.unpackLimit=2000000000' 'core.protectNTFS=false' 'core.ignoreCase=false'",
};

/** The id of the changed tree, whose objects are written to the snapshot's repository. */
export async function treeOf(store: Store, snapshot: Snapshot, changes: Changes): Promise<string> {
  if (Object.keys(changes).length === 0) return snapshot.tree;
  async function* commands(): AsyncGenerator<string | Buffer> {
    yield `commit refs/heads/draft\ncommitter Muster <> 0 +0000\ndata 0\nM 040000 ${snapshot.tree} ""\n`;
    yield* importChanges(store, changes);
    yield 'ls ""\n\nreset refs/heads/draft\n\ndone\n';
  }
  const options = { gitDir: snapshot.gitDir, input: commands(), env: IMPORT_SETTINGS };
  const listed = await git(['fast-import', '--quiet', '--done', '--depth=0'], options);
  return /[0-9a-f]{40}/.exec(listed.toString())?.[0] ?? makeTree(snapshot, '');
}

/** Unmasked, for `git apply` at the root of a repository that holds the snapshot under `prefix`. */
export async function gitPatch(
  store: Store,
  snapshot: Snapshot,
  changes: Changes,
  prefix: string,
  base: Changes = {},
): Promise<Buffer> {
  // Git's own prefix options leave the lines of a rename alone.
  const nested = async (tree: string) => {
    let outer = tree;
    for (const name of prefix.split('/').filter(Boolean).reverse()) {
      outer = await makeTree(snapshot, `040000 tree ${outer}\t${name}\0`);
    }
    return outer;
  };
  const trees = [
    await nested(await treeOf(store, snapshot, base)),
    await nested(await treeOf(store, snapshot, changes)),
  ];
  return git(['diff-tree', '-r', '--patch', '--binary', '--find-renames', ...trees], { gitDir: snapshot.gitDir });
}

async function makeTree({ gitDir }: Snapshot, input: string): Promise<string> {
  return (await git(['mktree', '-z'], { gitDir, input })).toString().trim();
}
