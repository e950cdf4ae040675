import { getArtifact } from '../../store/artifacts.ts';
import type { Store } from '../../store/store.ts';
import type { Source } from '../source.ts';
import { foldLines, splitLines } from '../text.ts';

const PATH = /^artifact:([0-9a-f]{64})$/;

/** The path under which a tool's stored output is quoted, as if it were a file. */
export function artifactPath(ref: string): string {
  return `artifact:${ref}`;
}

export function refIn(path: string): string | undefined {
  return PATH.exec(path)?.[1];
}

export async function artifactLines(store: Store, ref: string): Promise<string[]> {
  return splitLines(foldLines((await getArtifact(store, ref)).toString()));
}

/** Lets the artifacts that `mayRead` allows be read and quoted like files. They are never listed or searched. */
export function withArtifacts(source: Source, store: Store, mayRead: (ref: string) => boolean): Source {
  return {
    get files() {
      return source.files;
    },
    hidden: source.hidden,
    packed: source.packed,
    file(path) {
      const ref = refIn(path);
      if (!ref) return source.file(path);
      return mayRead(ref) ? { path, mode: '', blob: null, bytes: 0, lines: 0 } : undefined;
    },
    async read(path) {
      const ref = refIn(path);
      if (!ref) return source.read(path);
      if (!mayRead(ref)) throw new Error(`${path} was not given to this agent.`);
      return { lines: await artifactLines(store, ref), secrets: [] };
    },
  };
}
