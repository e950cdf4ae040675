// What a model was shown, as rows that stay the same when lines only move.

import { languageOf } from '../../workspace/rules/languages.ts';

export interface Row {
  /** Without line numbers, or the count of what is on later pages. */
  text: string;
  /** The line numbers that were taken out. */
  places: [path: string, line: number][];
  /** Its file, if that is not the agent's own and it looks like a blank line or a comment. */
  asideIn?: string;
}

export interface Files {
  exists(path: string): boolean;
  /** Those that the agent answers for. */
  own: ReadonlySet<string>;
  /** The texts of a file's lines that really are blank, or mere comments. */
  asidesIn(path: string): Promise<ReadonlySet<string>>;
}

const OPENING = /^<(file|related) path="(.*)">$/;
const NUMBERED = /^(\d+)\|(.*)$/s;
const FOUND = /^(.+?):(\d+): (.*)$/s;
const MENTION = /([^\s(]+):(\d+)(?:-(\d+))?/g;
const EXTENT = /^\(Lines \d+-(\d+) of (\d+)\.\)$/;
const COUNT = /^\(\d+\+? more(?=: call again)/;
const READ_ON = /^Read on with startLine (\d+)\.$/;

const SLASHES = /^(?:javascript|typescript|tsx|go|java|c|cpp|csharp|dart|kotlin|php|rust|scala|solidity|swift|zig)$/;
const HASHES = /^(?:python|ruby|bash|elixir|hcl|nix|yaml)$/;
/** What looks like a comment may stand in a string, where these would make it code. */
const MAY_BE_CODE = /[$\\]|[{<][{%]|#\{|\?>|"""|'''/;

export function rowsOf(shown: string, files: Files): Row[] {
  const lines = shown.split('\n');
  const rows: Row[] = [];
  let path = '';
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [, tag, named = ''] = OPENING.exec(line) ?? [];
    const end = tag ? lines.indexOf(`</${tag}>`, at) : -1;
    if (end < 0) {
      if (NUMBERED.test(line) && (at === 0 || lines[at - 1] === '--')) path = pathOfNextMatch(lines, at);
      const row = plainRow(line, path, files);
      rows.push(row);
      path = row.places[0]?.[0] ?? path;
      continue;
    }
    path = named;
    const code = lines.slice(at + 1, end).map((each) => (tag === 'file' ? codeRow(each, path) : bare(each)));
    if (!files.own.has(path)) markAsides(code, path);
    rows.push(bare(line));
    for (const row of code) rows.push(row);
    at = end - 1;
  }
  return rows;
}

/** A search shows the lines above a match before it names their file. */
function pathOfNextMatch(lines: string[], from: number): string {
  let at = from;
  while (NUMBERED.test(lines[at] ?? '')) at++;
  return FOUND.exec(lines[at] ?? '')?.[1] ?? '';
}

/** `path` is the file that a numbered line would belong to. */
function plainRow(line: string, path: string, { exists }: Files): Row {
  if (NUMBERED.test(line)) return codeRow(line, path);
  const [, next] = READ_ON.exec(line) ?? [];
  if (next) return { text: 'Read on.', places: [[path, Number(next)]] };
  const [, last, length] = EXTENT.exec(line) ?? [];
  if (last) return bare(last === length ? 'The file ends.' : 'The file goes on.');
  const [, found = '', number, code] = FOUND.exec(line) ?? [];
  if (exists(found)) return { text: `${found}: ${code}`, places: [[found, Number(number)]] };
  const places: Row['places'] = [];
  const text = line.replace(COUNT, '(').replace(MENTION, (whole, named, start, end = start) => {
    if (!exists(named)) return whole;
    places.push([named, Number(start)], [named, Number(end)]);
    return `${named}:`;
  });
  return { text, places };
}

function codeRow(line: string, path: string): Row {
  const [, number, text] = NUMBERED.exec(line) ?? [];
  return text === undefined ? bare(line) : { text, places: [[path, Number(number)]] };
}

function bare(text: string): Row {
  return { text, places: [] };
}

/** A block counts only if each of its lines has a star, since one that is put around code takes that code out. */
function markAsides(code: Row[], path: string): void {
  const language = languageOf(path) ?? '';
  const hasSlashes = SLASHES.test(language);
  if (!hasSlashes && !HASHES.test(language)) return;
  const comment = hasSlashes ? /^\s*(?:\/\/\/?(?: |$)|$)/ : /^\s*(?:#(?: [^{]*)?)?$/;
  let block: Row[] = [];
  for (const row of code) {
    const { text } = row;
    if (MAY_BE_CODE.test(text)) block = [];
    else if (comment.test(text)) row.asideIn = path;
    else if (hasSlashes && (block.length > 0 ? /^\s*\*/ : /^\s*\/\*/).test(text)) {
      block.push(row);
      if (!text.includes('*/')) continue;
      if (text.indexOf('*/') === text.trimEnd().length - 2) for (const each of block) each.asideIn = path;
      block = [];
    } else block = [];
  }
}
