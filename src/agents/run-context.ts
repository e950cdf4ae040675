import type { Manifest } from '../contracts/manifest.ts';
import { type Kind, kindOf, type RunStorage } from '../kinds/kind.ts';
import type { Store } from '../store/store.ts';
import { Toolbox, type ToolSources } from '../tools/toolbox.ts';
import { globMatcher } from '../workspace/globs.ts';
import { buildIndex } from '../workspace/index/build.ts';
import type { CodeIndex } from '../workspace/index/code-index.ts';
import { withArtifacts } from '../workspace/snapshot/cited-artifacts.ts';
import type { Snapshot, Source } from '../workspace/source.ts';
import { Workspace } from '../workspace/workspace.ts';

/** All that the agents of one run can reach. */
export interface RunContext {
  manifest: Manifest;
  kind: Kind;
  store: Store;
  /** The snapshot, without the files that the user excluded, and the outputs of outside tools. */
  source: Source;
  /** For the kinds that edit files and run commands. */
  workspace: Workspace;
  toolbox: Toolbox;
  /** Of `source`. It is made when first asked for. */
  index(): Promise<CodeIndex>;
}

export function runContextOf(manifest: Manifest, storage: ToolSources & RunStorage, snapshot: Snapshot): RunContext {
  const kind = kindOf(storage, manifest);
  const workspace = new Workspace(storage, manifest, snapshot, kind.commandSettings?.(manifest));
  const source = withArtifacts(withoutExcluded(snapshot, manifest), storage.store, () => true);
  let indexing: Promise<CodeIndex> | undefined;
  const index = () => {
    indexing ??= buildIndex(source, storage.home, manifest);
    return indexing;
  };
  return { manifest, kind, store: storage.store, source, workspace, toolbox: new Toolbox(storage), index };
}

export function withoutExcluded(source: Source, { request: { exclude } }: Manifest): Source {
  if (exclude.length === 0) return source;
  const isExcluded = globMatcher(exclude);
  return {
    files: source.files.filter(({ path }) => !isExcluded(path)),
    hidden: source.files.filter(({ path }) => isExcluded(path)),
    packed: source.packed,
    file: (path) => (isExcluded(path) ? undefined : source.file(path)),
    read: (path) => (isExcluded(path) ? Promise.reject(new Error(`${path} is excluded.`)) : source.read(path)),
  };
}
