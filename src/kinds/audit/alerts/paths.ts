// A scanner may have run in another folder, or on another machine. All of one run's paths have the same root.
import { posix } from 'node:path';
import { sum } from '../../../contracts/collections.ts';

const MAX_ROOTS = 200;

interface Target {
  /** The snapshot's folder on this machine, and its path from the repository's root. */
  folder: string;
  prefix: string;
  has(path: string): boolean;
}

/** Gives the snapshot's path for each of a run's URIs; for one that lies elsewhere, the URI as a plain path. */
export function pathFinder(uris: string[], target: Target): (uri: string) => string {
  const spellings = [...new Set(uris)].map(spellingsOf);
  const folder = `${target.folder}/`;
  const found = (root: string) => (paths: string[]) =>
    paths.find((path) => path.startsWith(root) && target.has(path.slice(root.length)));
  const best = (roots: string[]) => {
    const counts = [...new Set(roots)].map((root) => ({
      root,
      count: sum(spellings, (paths) => Number(!!found(root)(paths))),
    }));
    return counts.reduce((first, other) => (other.count > first.count ? other : first), { root: '', count: 0 }).root;
  };
  // A relative path starts in the folder or in one above it.
  const relativeRoot = best([target.prefix, '', ...endsOf(folder)]);
  const absolute = spellings.flat().filter(isAbsolute);
  const elsewhere = absolute.flatMap((path) =>
    endsOf(path).flatMap((end) => (target.has(end) ? path.slice(0, -end.length) : [])),
  );
  const absoluteRoot = absolute.some((path) => path.startsWith(folder.slice(0, folder.length - target.prefix.length)))
    ? folder
    : best([...new Set(elsewhere)].slice(0, MAX_ROOTS)) || folder;
  return (uri) => {
    const paths = spellingsOf(uri);
    const [plain = ''] = paths;
    const root = isAbsolute(plain) ? absoluteRoot : relativeRoot;
    const path = found(root)(paths) ?? plain;
    if (path.startsWith(root)) return path.slice(root.length);
    // A file of the repository that lies outside the folder must not pass for one inside.
    return isAbsolute(path) ? path : posix.relative(`/${root}`, `/${path}`);
  };
}

/** Decoded, and as it is written, since some scanners do not encode. */
function spellingsOf(uri: string): string[] {
  const decoded = uri.replace(/(?:%[0-9a-f]{2})+/gi, (escaped) =>
    Buffer.from(escaped.replaceAll('%', ''), 'hex').toString(),
  );
  return [decoded, uri].map((text) =>
    posix.normalize(
      text
        .replaceAll('\\', '/')
        .replace(/^file:(?:\/\/(?:localhost)?)?/i, '')
        .replace(/^\/?([a-z]):\//i, (_, drive) => `/${drive.toUpperCase()}:/`),
    ),
  );
}

function isAbsolute(path: string): boolean {
  return path.startsWith('/') || path.startsWith('../');
}

/** What follows each slash, the longest first. */
function endsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(index + 1));
}
