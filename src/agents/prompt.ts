import type { SnapshotFile, Span } from '../contracts/snapshot.ts';
import { wholeFile } from '../plan/units.ts';
import { isNotebook } from '../workspace/documents/notebook.ts';
import { globMatcher } from '../workspace/globs.ts';
import type { Source } from '../workspace/source.ts';
import type { RunContext } from './run-context.ts';
import { tokensIn } from './transcript.ts';

/** Text for a model, with the lines of the snapshot that it shows. */
export interface PromptText {
  text: string;
  shown: Span[];
}

/** A part of a first message. Items past the allowance are left out, and the block says so. */
export interface Block {
  heading: string;
  items: (string | PromptText)[];
  allowance?: { tokens: number; otherwise: string };
}

/** Put the blocks that siblings share first, so that a provider's prompt cache can serve them. */
export function compose(blocks: Block[]): PromptText {
  const passages = blocks.filter((block) => block.items.length > 0).map(render);
  return { text: passages.map(({ text }) => text).join('\n\n'), shown: passages.flatMap(({ shown }) => shown) };
}

function render({ heading, items, allowance }: Block): PromptText {
  const lines = [`# ${heading}`];
  const shown: Span[] = [];
  const omitted: PromptText[] = [];
  let tokens = 0;
  for (const item of items) {
    const passage = typeof item === 'string' ? { text: item, shown: [] } : item;
    const size = tokensIn(passage.text);
    if (tokens + size > (allowance?.tokens ?? Infinity)) {
      omitted.push(passage);
      continue;
    }
    tokens += size;
    lines.push(passage.text);
    shown.push(...passage.shown);
  }
  const paths = [...new Set(omitted.flatMap((passage) => passage.shown.map(({ path }) => path)))];
  const which = paths.length > 0 ? ` (${oneLine(paths.join(', '), 1500)})` : '';
  if (omitted.length > 0) lines.push(`(${omitted.length} more not shown${which}: ${allowance?.otherwise}.)`);
  return { text: lines.join('\n'), shown };
}

export async function showSpan(source: Source, span: Span): Promise<PromptText> {
  const { lines } = await source.read(span.path);
  const { path, startLine } = span;
  const endLine = Math.min(span.endLine, lines.length);
  // A notebook's outputs and metadata leave long runs of empty lines.
  const isCells = isNotebook(path) && source.file(path)?.readsAs !== undefined;
  const numbered = lines
    .slice(startLine - 1, endLine)
    .flatMap((line, index) => (line === '' && isCells ? [] : `${startLine + index}|${line}`));
  const block = fence('file', { path }, numbered.join('\n'));
  const isWhole = startLine === 1 && endLine === lines.length;
  const text = isWhole ? block : `${block}\n(Lines ${startLine}-${endLine} of ${lines.length}.)`;
  return { text, shown: endLine < startLine ? [] : [{ path, startLine, endLine }] };
}

export function showSpans(source: Source, spans: readonly Span[]): Promise<PromptText[]> {
  return Promise.all(spans.map((span) => showSpan(source, span)));
}

export function fence(tag: 'file' | 'finding' | 'related', attributes: Record<string, string>, body: string): string {
  const escaped = Object.entries(attributes).map(([name, value]) => ` ${name}="${escapeAttribute(value)}"`);
  return `<${tag}${escaped.join('')}>\n${defuse(body)}\n</${tag}>`;
}

/** Keeps outside text from opening or closing a fence. */
export function defuse(text: string): string {
  return text.replace(/<(?=\/?(file|finding|related)\b)/gi, '<\\');
}

/** Outside text as one item of a list. */
export function oneLine(text: string, maxChars = 400): string {
  const line = defuse(text).replace(/\s+/g, ' ').trim();
  return line.length > maxChars ? `${line.slice(0, maxChars).toWellFormed()}… (cut)` : line;
}

function escapeAttribute(value: string): string {
  const names: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\n': '&#10;' };
  return value.replace(/[&<>"\n]/g, (character) => names[character] ?? character);
}

const MAX_CONTEXT_FILES = 50;
/** Matching every path anew for every agent would take time by the square of the repository's size. */
const contextFiles = new WeakMap<Source, SnapshotFile[]>();

/** The files that the playbook shows to every subagent. */
export async function playbookContext({ manifest, source }: RunContext, room: number): Promise<Block> {
  const { context } = manifest.request.playbook;
  const files = contextFiles.get(source) ?? readableMatches(source, context);
  contextFiles.set(source, files);
  return {
    heading: 'Background, not part of your task',
    items: await showSpans(source, files.slice(0, MAX_CONTEXT_FILES).map(wholeFile)),
    allowance: { tokens: room / 6, otherwise: `read_file has them, under ${context.join(', ')}` },
  };
}

function readableMatches(source: Source, globs: string[]): SnapshotFile[] {
  const matches = globMatcher(globs);
  return globs.length === 0 ? [] : source.files.filter((file) => !file.unreadable && matches(file.path));
}

/** For sections that each may take a part of so many tokens. */
export function sharesOf(tokens: number) {
  return (part: number, otherwise: string) => ({ tokens: tokens * part, otherwise });
}
