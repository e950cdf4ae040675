// What a rewrite must know of a file beside its matches.

import type { Rule } from '../../contracts/playbook.ts';
import { type AstQuery, astGrep, type ByteRange, type TextFile } from '../rules/ast-grep.ts';
import { isCode, languagesIn } from '../rules/languages.ts';

export interface Syntax {
  comments: ByteRange[];
  /** Only where lines may be indented anew. */
  strings: ByteRange[];
  /** How many places do not parse. */
  errors: number;
}

const PROGRAM = 'javascript typescript tsx java bash php ruby'.split(' ');
/** The kind of a whole file's node, where it is neither `program` nor `source_file`. */
const ROOTS: Record<string, string> = {
  python: 'module',
  c: 'translation_unit',
  cpp: 'translation_unit',
  csharp: 'compilation_unit',
  scala: 'compilation_unit',
  elixir: 'source',
  haskell: 'haskell',
  hcl: 'config_file',
  lua: 'chunk',
  nix: 'source_code',
  css: 'stylesheet',
  html: 'document',
  json: 'document',
  markdown: 'document',
  yaml: 'stream',
};
/** Where they are not just `comment`. */
const COMMENTS: Record<string, string[]> = {
  java: ['line_comment', 'block_comment'],
  rust: ['line_comment', 'block_comment'],
  kotlin: ['line_comment', 'multiline_comment'],
  swift: ['comment', 'multiline_comment'],
  dart: ['comment', 'block_comment'],
  scala: ['comment', 'block_comment'],
  markdown: [],
};

/** By path. */
export async function syntaxOf(files: TextFile[]): Promise<Map<string, Syntax>> {
  const found = new Map(files.map(({ path }): [string, Syntax] => [path, { comments: [], strings: [], errors: 0 }]));
  const queries = [...new Set(files.flatMap(({ path }) => languagesIn(path)))].flatMap(queriesFor);
  for (const { query, path, bytes } of queries.length > 0 ? await astGrep(queries, files) : []) {
    const [syntax, part] = [found.get(path), queries[query]?.part];
    if (syntax && part === 'errors') syntax.errors++;
    else if (part && part !== 'errors') syntax?.[part].push(bytes);
  }
  return found;
}

function queriesFor(language: string): (AstQuery & { part: keyof Syntax })[] {
  const query = (part: keyof Syntax, rule: NonNullable<Rule['rule']>) => ({ language, part, syntax: { rule } });
  const root = ROOTS[language] ?? (PROGRAM.includes(language) ? 'program' : 'source_file');
  return [
    ...(COMMENTS[language] ?? ['comment']).map((kind) => query('comments', { kind })),
    ...(language === 'python' ? [query('strings', { kind: 'string' })] : []),
    query('errors', { kind: 'ERROR' }),
    // A token that the parser had to make up, such as a closing bracket, has no width.
    ...(isCode(language) ? [query('errors', { kind: root, has: { regex: '^$', stopBy: 'end' } })] : []),
  ];
}
