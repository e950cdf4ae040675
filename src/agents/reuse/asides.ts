// Which lines of a file could be taken out with no change in what it does. An excerpt cannot show that: a string may
// have opened above it.

import { LRUCache } from 'lru-cache';
import { syntaxOf } from '../../workspace/editing/syntax.ts';
import type { Source } from '../../workspace/source.ts';

const MAX_FILES = 1000;
const COMMENT_MARK = /^(?:\/\/+|\/?\*+|#+)\s*/;
/** As in `@ts-nocheck`, `+build`, `#include`, `-*- coding`, `type: ignore` and `istanbul ignore next`. */
const DIRECTIVE =
  /^(?:@(?!(?:param|returns?|throws|example|see|author|copyright|license|file)\b)|[+<#!]|-\*-|[a-z]\w*[-:=_])|\b(?:ignore|disable|no(?:qa|sec|lint)|NO(?:LINT|SONAR))/;
/** Git does not end a line at these, but a language may. */
const OTHER_LINE_END = /[\r\u2028\u2029]/;

const remembered = new WeakMap<Source, LRUCache<string, Promise<Set<string>>>>();

/** Trimmed. A text that also stands elsewhere in the file, with a meaning, is left out. */
export function asidesIn(source: Source, path: string): Promise<Set<string>> {
  const byPath =
    remembered.get(source) ??
    new LRUCache<string, Promise<Set<string>>>({
      max: MAX_FILES,
      // With none, the calls are made again.
      memoMethod: (each) => findAsides(source, each).catch(() => new Set<string>()),
    });
  remembered.set(source, byPath);
  return byPath.memo(path);
}

async function findAsides(source: Source, path: string): Promise<Set<string>> {
  const { lines } = await source.read(path);
  const text = lines.join('\n');
  const code = Buffer.from(text);
  for (const { start, end } of (await syntaxOf([{ path, text }])).get(path)?.comments ?? [])
    for (let at = start; at < end; at++) if (code[at] !== 0x0a) code[at] = 0x20;
  const withoutComments = code.toString().split('\n');
  const hasMeaning = (line: string, index: number) =>
    withoutComments[index]?.trim() ||
    lines[index - 1]?.endsWith('\\') ||
    OTHER_LINE_END.test(line) ||
    DIRECTIVE.test(line.trim().replace(COMMENT_MARK, ''));
  const meant = new Set(lines.filter(hasMeaning).map((line) => line.trim()));
  return new Set(lines.map((line) => line.trim()).filter((line) => !meant.has(line)));
}
