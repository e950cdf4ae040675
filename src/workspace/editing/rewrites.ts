import { groupBy } from '../../contracts/collections.ts';
import type { Rewrite } from '../../contracts/playbook.ts';
import { scopeMatcher } from '../globs.ts';
import { type AstMatch, type AstQuery, astGrep, InvalidQuery, queryProblem, type TextFile } from '../rules/ast-grep.ts';
import { isAmong, isCode, languagesIn, namedLanguages } from '../rules/languages.ts';
import type { Document } from './document.ts';
import { Refusal } from './refusal.ts';
import { replacementOf } from './replacement.ts';
import { applySplices, type Splice } from './splice.ts';
import { type Syntax, syntaxOf } from './syntax.ts';
import { refuseLarge } from './text-edits.ts';
import { textSplices } from './text-rewrites.ts';

const MAX_NESTING = 100;
const NO_SYNTAX: Syntax = { comments: [], strings: [], errors: 0 };

interface Rewritten {
  document: Document;
  count: number;
  /** Why the file must be left as it was. */
  refusal?: string;
}

interface Progress extends Rewritten {
  /** What globs and languages know it by. */
  name: string;
  /** The index of the first rewrite that is not done with this file. */
  next: number;
  /** The ranges of that rewrite's matches that wait for those inside them. */
  waiting?: Set<string>;
  depth: number;
}

interface Query extends AstQuery {
  index: number;
  rewrite: Rewrite;
  covers(path: string): boolean;
}

/** Applies the rewrites in turn. */
export async function applyRewrites(
  documents: Document[],
  rewrites: readonly Rewrite[],
  nameOf: (path: string) => string,
): Promise<Rewritten[]> {
  const files = documents.map(
    (document): Progress => ({ document, name: nameOf(document.path), count: 0, next: 0, depth: 0 }),
  );
  const sound = () => files.filter(({ refusal }) => !refusal);
  let pending: Rewrite[] = [];
  for (const [index, rewrite] of rewrites.entries()) {
    if (rewrite.regex === undefined) pending.push({ ...rewrite, id: rewrite.id ?? `${index + 1}` });
    else {
      await applyByTree(sound(), pending);
      pending = [];
      applyByText(sound(), rewrite);
    }
  }
  await applyByTree(sound(), pending);
  await refuseNewErrors(
    sound().filter(({ count }) => count > 0),
    new Map(documents.map((document) => [document.path, document])),
  );
  return files;
}

function applyByText(files: Progress[], rewrite: Rewrite): void {
  const covers = scopeMatcher(rewrite);
  for (const file of files.filter(({ name }) => covers(name))) {
    orRefusal(file, () => {
      const splices = textSplices(file.document.text, rewrite);
      file.document = applySplices(file.document, splices);
      refuseLarge(file.document.path, file.document.text.length);
      file.count += splices.length;
    });
  }
}

/** Each scan tries all remaining rewrites on all files, and takes each file past the first that matches it. */
async function applyByTree(files: Progress[], rewrites: readonly Rewrite[]): Promise<void> {
  for (const file of files) file.next = 0;
  const names = files.map(({ name }) => name);
  let queries = rewrites.flatMap((rewrite, index) => queriesOf(rewrite, index, names));
  for (let open = files; queries.length > 0 && open.length > 0; ) {
    const texts = open.map(textOf);
    const matches = await astGrep(queries, texts).catch(async (error) => {
      if (!(error instanceof InvalidQuery)) throw error;
      queries = await validQueries(queries, rewrites);
      return astGrep(queries, texts);
    });
    const byPath = groupBy(matches, ({ path }) => path);
    const syntax = await syntaxOf(texts.filter(({ path }) => byPath.has(path)));
    for (const file of open) {
      const { path } = textOf(file);
      orRefusal(file, () => advance(file, byPath.get(path) ?? [], queries, syntax.get(path)));
    }
    open = open.filter(({ next, refusal }) => next < rewrites.length && !refusal);
    const first = open.reduce((least, { next }) => Math.min(least, next), rewrites.length);
    queries = queries.filter(({ index }) => index >= first);
  }
}

function orRefusal(file: Progress, change: () => void): void {
  try {
    change();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    file.refusal = error.message;
  }
}

/** Two files can go by one name, such as `run` and `run.sh`, so the path is part of it here. */
function textOf({ name, document }: Progress): TextFile {
  return { path: `${document.path}/${name}`, text: document.text };
}

async function refuseNewErrors(files: Progress[], originals: Map<string, Document>): Promise<void> {
  const errorsIn = async (some: Progress[]) => {
    const syntax = await syntaxOf(some.map(textOf));
    return (file: Progress) => syntax.get(textOf(file).path)?.errors ?? 0;
  };
  const now = await errorsIn(files);
  const faulty = files.filter((file) => now(file) > 0);
  const before = await errorsIn(
    faulty.map((file) => ({ ...file, document: originals.get(file.document.path) ?? file.document })),
  );
  for (const file of faulty) if (now(file) > before(file)) file.refusal = 'it would add a syntax error';
}

function queriesOf(rewrite: Rewrite, index: number, paths: string[]): Query[] {
  const covers = scopeMatcher(rewrite);
  const named = namedLanguages(rewrite);
  const fits = (language: string) =>
    named ? isAmong(language, named) : isCode(language) || rewrite.files !== undefined;
  const present = new Set(paths.filter(covers).flatMap(languagesIn));
  return [...present].filter(fits).map((language) => ({ syntax: rewrite, language, index, rewrite, covers }));
}

/** A rewrite that names no language is for those in which it is valid. */
async function validQueries(queries: Query[], rewrites: readonly Rewrite[]): Promise<Query[]> {
  const valid: Query[] = [];
  const problems = new Map<number, string>();
  for (const query of queries) {
    const problem = await queryProblem(query);
    if (problem === undefined) valid.push(query);
    else problems.set(query.index, `is not valid for ${query.language}: ${problem}`);
  }
  for (const [index, problem] of problems) {
    if (valid.some((query) => query.index === index)) continue;
    const name = rewrites[index]?.id;
    throw new Refusal('invalid_rule', `Rewrite ${name} ${problem}.`, 'Correct it, or give it a "language" or "files".');
  }
  return valid;
}

function advance(file: Progress, matches: AstMatch[], queries: Query[], syntax: Syntax = NO_SYNTAX): void {
  const { document, name, waiting } = file;
  const bytes = Buffer.from(document.text);
  const offsets = characterOffsets(bytes, matches);
  const found = matches.flatMap((match) => {
    const [{ fix }, query] = [match, queries[match.query]];
    if (!fix || !query || query.index < file.next || !query.covers(name)) return [];
    const { index, rewrite } = query;
    const splice = { start: offsets.get(fix.startByte) ?? 0, end: offsets.get(fix.endByte) ?? 0, text: fix.text };
    // A fix may match its own rule, so only the matches that were there at first count.
    const isDue = index > file.next || !waiting || waiting.has(rangeOf(splice));
    const exactText = () => replacementOf({ ...match, fix }, rewrite, { name, bytes, syntax });
    return isDue && document.text.slice(splice.start, splice.end) !== splice.text
      ? [{ ...splice, index, exactText }]
      : [];
  });
  const current = found.reduce((least, { index }) => Math.min(least, index), Number.POSITIVE_INFINITY);
  const { inner, outer } = innermost(found.filter(({ index }) => index === current));
  for (const splice of inner) splice.text = splice.exactText();
  file.document = applySplices(document, inner);
  refuseLarge(document.path, file.document.text.length);
  file.count += inner.length;
  file.next = outer.length > 0 ? current : current + 1;
  file.waiting = outer.length > 0 ? new Set(outer.map((splice) => rangeOf(shifted(splice, inner)))) : undefined;
  file.depth = outer.length > 0 ? file.depth + 1 : 0;
  if (file.depth <= MAX_NESTING) return;
  throw new Refusal('too_deep', `Matches in ${document.path} nest over ${MAX_NESTING} deep.`, 'Narrow the rule.');
}

function innermost<S extends Splice>(splices: S[]): { inner: S[]; outer: S[] } {
  const inner: S[] = [];
  const outer: S[] = [];
  for (const splice of splices.sort((a, b) => a.end - b.end || b.start - a.start)) {
    const last = inner.at(-1);
    if (last && rangeOf(last) === rangeOf(splice)) continue;
    (last && splice.start < last.end ? outer : inner).push(splice);
  }
  return { inner, outer };
}

function shifted(splice: Splice, applied: Splice[]): Splice {
  const move = (offset: number) =>
    applied.reduce((at, { start, end, text }) => (end <= offset ? at + text.length - (end - start) : at), offset);
  return { ...splice, start: move(splice.start), end: move(splice.end) };
}

function rangeOf({ start, end }: Splice): string {
  return `${start}-${end}`;
}

/** Ast-grep counts the bytes of UTF-8. */
function characterOffsets(bytes: Buffer, matches: AstMatch[]): Map<number, number> {
  const offsets = new Map<number, number>();
  let [byte, character] = [0, 0];
  for (const next of matches.flatMap(({ fix }) => (fix ? [fix.startByte, fix.endByte] : [])).sort((a, b) => a - b)) {
    character += bytes.toString('utf8', byte, next).length;
    byte = next;
    offsets.set(byte, character);
  }
  return offsets;
}
