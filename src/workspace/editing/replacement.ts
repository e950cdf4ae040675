// Ast-grep's own replacement indents every line of a capture anew, strings and all, and drops comments between captures.

import type { Rewrite } from '../../contracts/playbook.ts';
import type { AstMatch, ByteRange } from '../rules/ast-grep.ts';
import { languageOf } from '../rules/languages.ts';
import { needsBrackets } from './precedence.ts';
import { Refusal } from './refusal.ts';
import type { Syntax } from './syntax.ts';

const VARIABLE = /\${1,3}([A-Z_][A-Z0-9_]*)/g;
const LINE_COMMENT = /^(?:\/\/|#|--)/;
const MAY_SPAN_LINES = /`|"""|'''|<<|\[\[|\\\n|^[^"\n]*"(?:[^"\n]*"[^"\n]*")*[^"\n]*$/m;
const BLOCK = /^(?:(?:export|default|async) )*(?:(?:function|class|if|for|while|try|switch)\b|\{)[\s\S]*\}$/;
const STRING = /("""|'{3}|`)[\s\S]*?\1|(["'])(?:(?!\2)[^\\\n]|\\.)*\2/g;
/** Here a block that is moved to another depth must be indented to match. */
const INDENTED = ['python', 'yaml', 'haskell'];

interface File {
  name: string;
  bytes: Buffer;
  syntax: Syntax;
}

/** What replaces a match, with each capture as it was. Throws a Refusal where that would change what the rule does not name. */
export function replacementOf(match: AstMatch & { fix: { text: string } }, rewrite: Rewrite, file: File): string {
  const { bytes } = file;
  const template = String(typeof rewrite.fix === 'string' ? rewrite.fix : rewrite.fix.template);
  refuseLostComments(match, rewrite, file);
  const used = [...template.matchAll(VARIABLE)].map(([, name = '']) => name);
  if (used.some((name) => match.transformed[name]?.includes('\n'))) {
    if (!MAY_SPAN_LINES.test(textAt(bytes, match.bytes))) return match.fix.text;
    throw refusal(match, 'its transform could change a string that spans lines');
  }

  const before = lineUpTo(bytes, match.bytes.start);
  const indent = /^[ \t]*/.exec(before)?.[0] ?? '';
  if (before.trim() !== '' && /\n[^\s.,)\]}]/.test(outsideBrackets(template)))
    throw refusal(match, 'it would put several statements where one stands within a line');
  let text = '';
  const parts = template.split(VARIABLE);
  for (const [index, part] of parts.entries()) {
    const nodes = match.captures[part];
    if (index % 2 === 0) text += part.replaceAll('\n', `\n${indent}`);
    else if (!nodes) text += match.transformed[part] ?? '';
    else {
      const lead = (before + text).slice((before + text).lastIndexOf('\n') + 1);
      if (losesItsBrackets(text, nodes, match, file)) throw refusal(match, 'it would take lines out of their brackets');
      const capture = captureAt(lead, nodes, file);
      const isLoose =
        wasArgument(nodes, match, bytes) &&
        needsBrackets(outlineOf(capture), parts[index - 1] ?? '', parts[index + 1] ?? '');
      text += isLoose ? `(${capture})` : capture;
      const rest =
        parts.slice(index + 1).join('') + textAt(bytes, { start: match.bytes.end, end: match.bytes.end + 1 });
      if (/^[^\n]/.test(rest) && endsInLineComment(nodes, file)) text += `\n${indent}`;
    }
  }
  return losesItsSemicolon(text, match, rewrite, bytes) ? `${text};` : text;
}

/** A pattern matches a statement's semicolon without naming it, so its fix need not name it either. */
function losesItsSemicolon(text: string, match: AstMatch, { pattern }: Rewrite, bytes: Buffer): boolean {
  const isCaptured = Object.values(match.captures).some((nodes) => spanning(nodes).end === match.bytes.end);
  const isUnnamed = typeof pattern === 'string' && !pattern.trimEnd().endsWith(';') && !isCaptured;
  return isUnnamed && textAt(bytes, match.bytes).endsWith(';') && /[^;\s]$/.test(text) && !BLOCK.test(text);
}

function wasArgument([node, ...others]: ByteRange[], match: AstMatch, bytes: Buffer): boolean {
  if (!node || others.length > 0) return false;
  const before = textAt(bytes, { start: match.bytes.start, end: node.start }).trimEnd();
  return /[(,]$/.test(before) && /^\s*[,)]/.test(textAt(bytes, { start: node.end, end: match.bytes.end }));
}

/** An expression's own operators, with a letter for each operand that is in brackets. */
function outlineOf(expression: string): string {
  return outsideBrackets(expression.replace(/^\/.*\/[a-z]*$/, 'a')).replace(/[([{][)\]}]/g, 'a');
}

/** `lead` is what will stand before the capture on its line. */
function captureAt(lead: string, nodes: ByteRange[], { name, bytes, syntax }: File): string {
  const range = spanning(nodes);
  const text = textAt(bytes, range);
  const oldLead = lineUpTo(bytes, range.start);
  const isBlock = INDENTED.includes(languageOf(name) ?? '') && /^[ \t]*$/.test(lead + oldLead);
  if (!isBlock || lead === oldLead) return text;
  let offset = range.start;
  const lines = text.split('\n').map((line, index) => {
    const start = offset;
    offset += Buffer.byteLength(line) + 1;
    const isInString = syntax.strings.some((string) => string.start < start && start < string.end);
    return index > 0 && !isInString && line.startsWith(oldLead) && line !== ''
      ? lead + line.slice(oldLead.length)
      : line;
  });
  return lines.join('\n');
}

/** In Python only brackets hold the lines of an expression together. `written` is the replacement so far. */
function losesItsBrackets(written: string, nodes: ByteRange[], match: AstMatch, { name, bytes }: File): boolean {
  if (languageOf(name) !== 'python' || nodes.length === 0) return false;
  const range = spanning(nodes);
  const isOpen = (code: string) => outsideBrackets(`${code}\0`).at(-1) !== '\0';
  const wasInBrackets = isOpen(textAt(bytes, { start: match.bytes.start, end: range.start }));
  return wasInBrackets && !isOpen(written) && /(?<!\\)\n/.test(outsideBrackets(textAt(bytes, range)));
}

/** Code without what its strings and brackets hold. */
function outsideBrackets(code: string): string {
  let depth = 0;
  return code.replace(STRING, '""').replace(/./gs, (character) => {
    if (')]}'.includes(character)) depth--;
    const kept = depth > 0 ? '' : character;
    if ('([{'.includes(character)) depth++;
    return kept;
  });
}

/** Whatever followed it on the same line would become part of it. */
function endsInLineComment(nodes: ByteRange[], { bytes, syntax }: File): boolean {
  const { end } = spanning(nodes);
  const comment = syntax.comments.find((each) => each.end === end && nodes.length > 0);
  return comment !== undefined && LINE_COMMENT.test(textAt(bytes, comment));
}

/** A rule that selects by kind names the whole node. A pattern names only its own text and its variables. */
function refuseLostComments(match: AstMatch, rewrite: Rewrite, { bytes, syntax }: File): void {
  const pattern = rewrite.pattern ?? (JSON.stringify(rewrite.rule).includes('"pattern"') ? rewrite.rule : undefined);
  const holds = (outer: ByteRange, inner: ByteRange) => outer.start <= inner.start && inner.end <= outer.end;
  const captured = Object.values(match.captures).map(spanning);
  const isLost = (comment: ByteRange) =>
    holds(match.bytes, comment) &&
    !holds(comment, match.bytes) &&
    !captured.some((range) => holds(range, comment)) &&
    !JSON.stringify(pattern).includes(JSON.stringify(textAt(bytes, comment)).slice(1, -1));
  if (pattern && syntax.comments.some(isLost)) throw refusal(match, 'it would drop a comment');
}

function refusal({ startLine }: AstMatch, why: string): Refusal {
  return new Refusal('unsafe_rewrite', `at line ${startLine} ${why}`, 'Edit that place by hand.');
}

function spanning(nodes: ByteRange[]): ByteRange {
  return { start: nodes[0]?.start ?? 0, end: nodes.at(-1)?.end ?? 0 };
}

function textAt(bytes: Buffer, { start, end }: ByteRange): string {
  return bytes.toString('utf8', start, end);
}

function lineUpTo(bytes: Buffer, offset: number): string {
  return offset === 0 ? '' : bytes.toString('utf8', bytes.lastIndexOf('\n', offset - 1) + 1, offset);
}
