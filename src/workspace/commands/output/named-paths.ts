// Finds the project's files in what a command printed.

const PATH_CHARACTER = /[\p{L}\p{M}\p{N}_./@+~$-]/u;
/** The part of a path after its last slash, space or bracket. */
const PIECE = /[\p{L}\p{M}\p{N}_.@+~$-]+/gu;
const MAX_NAME_LENGTH = 255;
/** Room for the `../` before a path. */
const MAX_DOTS_LENGTH = 24;

/** Those of `paths` that the text names, in full or by an ending that only one of them has. */
export function pathsNamedIn(text: string, paths: readonly string[]): string[] {
  const lines = new Set(text.split('\n').map(withoutEscapes));
  const mentions = [...lines].flatMap((line) =>
    [...line.matchAll(PIECE)].flatMap(({ 0: found, index }) => {
      const piece = found.length > MAX_NAME_LENGTH ? '' : found.replace(/\.+$/, '');
      return piece === '' || line[index + found.length] === '/' ? [] : [{ line, piece, end: index + piece.length }];
    }),
  );
  const pieces = new Set(mentions.map(({ piece }) => piece));
  const candidates = paths.filter((path) => pieces.has(lastPieceOf(path)));
  const [endings, lastPieces] = [endingsOf(candidates), new Set(candidates.map(lastPieceOf))];
  const reach = candidates.reduce((longest, { length }) => Math.max(longest, length), 0) + MAX_DOTS_LENGTH;
  const named = new Set(
    mentions.map(({ line, piece, end }) => lastPieces.has(piece) && pathAt(line, end, reach, endings)),
  );
  return candidates.filter((path) => named.has(path));
}

function lastPieceOf(path: string): string {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return name.match(PIECE)?.at(-1) ?? '';
}

/** The path that each ending stands for, or null if several have it. A whole path stands for itself. */
function endingsOf(paths: string[]): Map<string, string | null> {
  const endings = new Map<string, string | null>();
  for (const path of paths) {
    for (let slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      const ending = path.slice(slash + 1);
      // Without a dot or a slash, it is as likely to be a word.
      if (/[./]/.test(ending)) endings.set(ending, endings.has(ending) ? null : path);
    }
  }
  for (const path of paths) endings.set(path, path);
  return endings;
}

/** The longest reading wins, since a name may hold spaces. */
function pathAt(line: string, end: number, reach: number, endings: Map<string, string | null>): string | null {
  for (let start = Math.max(0, end - reach); start < end; start++) {
    if (PATH_CHARACTER.test(line[start - 1] ?? ' ')) continue;
    const path = endings.get(line.slice(start, end).replace(/^(?:\.\.?\/)+/, ''));
    if (path !== undefined) return path;
  }
  return null;
}

/** A path that was a file URL keeps its escapes. */
function withoutEscapes(line: string): string {
  return line.replace(/(?:%[\dA-F]{2})+/g, (escapes) => Buffer.from(escapes.replaceAll('%', ''), 'hex').toString());
}
