import { compareText } from '../../contracts/collections.ts';
import type { Rewrite } from '../../contracts/playbook.ts';
import { type AstQuery, astGrep, InvalidQuery, type TextFile } from '../rules/ast-grep.ts';
import { isCode, languagesIn } from '../rules/languages.ts';
import { Refusal } from './refusal.ts';
import type { Splice } from './splice.ts';
import { textSplices } from './text-rewrites.ts';

export interface RewriteMatch extends Splice {
  path: string;
  old: string;
}

/** For each rewrite by itself, what it would replace in these files. One that is not valid matches nothing. */
export async function findRewrites(rewrites: Rewrite[], files: TextFile[]): Promise<RewriteMatch[][]> {
  const found = rewrites.map((rewrite) => (rewrite.regex === undefined ? [] : textMatches(rewrite, files)));
  const languages = [...new Set(files.flatMap(({ path }) => languagesIn(path)))].filter(isCode);
  const bytesAt = new Map(files.map(({ path, text }) => [path, Buffer.from(text)]));

  /** One query that is not valid fails a whole scan, so it is found by halving. */
  async function scan(queries: (AstQuery & { index: number })[]): Promise<void> {
    try {
      for (const { query, path, fix } of queries.length > 0 ? await astGrep(queries, files) : []) {
        const bytes = bytesAt.get(path);
        if (!fix || !bytes) continue;
        const [start, old] = [
          bytes.toString('utf8', 0, fix.startByte).length,
          bytes.toString('utf8', fix.startByte, fix.endByte),
        ];
        if (old !== fix.text)
          found[queries[query]?.index ?? -1]?.push({ path, start, end: start + old.length, old, text: fix.text });
      }
    } catch (error) {
      if (!(error instanceof InvalidQuery)) throw error;
      if (queries.length === 1) return;
      await scan(queries.slice(0, queries.length >> 1));
      await scan(queries.slice(queries.length >> 1));
    }
  }
  await scan(
    rewrites.flatMap((syntax, index) =>
      syntax.regex === undefined ? languages.map((language) => ({ syntax, language, index })) : [],
    ),
  );
  return found.map((matches) => matches.sort((a, b) => a.start - b.start || compareText(a.path, b.path)));
}

function textMatches(rewrite: Rewrite, files: TextFile[]): RewriteMatch[] {
  try {
    return files.flatMap(({ path, text }) =>
      textSplices(text, rewrite).map((splice) => ({ ...splice, path, old: text.slice(splice.start, splice.end) })),
    );
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}
