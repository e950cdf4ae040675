import type { Evidence } from '../contracts/findings.ts';
import type { Span } from '../contracts/snapshot.ts';
import { pageOf } from '../workspace/documents/pages.ts';
import type { Source } from '../workspace/source.ts';
import { escapeRegExp, lineCounter } from '../workspace/text.ts';
import { describeSpan, overlaps } from './spans.ts';

/** Evidence as a model gives it: unchecked. */
export interface Citation {
  path: string;
  quote: string;
  startLine?: number | null;
  endLine?: number | null;
  role?: Evidence['role'] | null;
}

/** `problem` never repeats the quote, since it may end up in a report. */
export type Checked = { evidence: Evidence } | { problem: string };

const MAX_QUOTE_CHARS = 4000;
const MAX_EXCERPT_LINES = 12;
/** How far a line number may be off and still choose between equal quotes. */
const SLACK_LINES = 2;

/** Finds a quote in the snapshot. What it returns is the file's own text, whatever spacing the model used. */
export async function checkCitation(source: Source, citation: Citation): Promise<Checked> {
  const path = citation.path.replace(/^\.\//, '');
  const file = source.file(path);
  if (!file || file.unreadable) return { problem: `${path} is not a text file of the snapshot` };
  if (citation.quote.trim() === '') return { problem: `the quote from ${path} is empty` };
  if (citation.quote.length > MAX_QUOTE_CHARS) {
    return { problem: `the quote from ${path} is longer than ${MAX_QUOTE_CHARS} characters` };
  }
  const { lines } = await source.read(path);
  const matches = spellings(citation.quote).map((quote) => occurrences(path, lines, quote));
  const found = matches.find((list) => list.length > 0) ?? [];
  if (found.length === 0) return { problem: `the quote is not in ${path}` };
  const match = choose(found, citation);
  if (!match) {
    const places = found.slice(0, 8).map((place) => place.startLine);
    return { problem: `the quote stands more than once in ${path} (lines ${places.join(', ')}), but not at startLine` };
  }
  const page = file.text ? pageOf(match, lines) : undefined;
  return {
    evidence: { ...withExcerpt(match, lines), ...page, ...(citation.role && { role: citation.role }) },
  };
}

/** Evidence for lines that code, not a model, picked. */
export async function quoteSpan(source: Source, { path, startLine, endLine }: Span): Promise<Evidence> {
  const { lines } = await source.read(path);
  const text = lines.slice(startLine - 1, Math.min(endLine, startLine - 1 + MAX_EXCERPT_LINES)).join('\n');
  const quote = text.slice(0, MAX_QUOTE_CHARS).replace(/[\ud800-\udbff]$/, '');
  return { path, startLine, endLine: startLine + quote.split('\n').length - 1, quote };
}

/** Why stored evidence does not hold in this source, if it does not. */
export async function recheck(source: Source, evidence: Evidence): Promise<string | undefined> {
  const lines = source.file(evidence.path) ? (await source.read(evidence.path)).lines : [];
  const text = lines.slice(evidence.startLine - 1, evidence.endLine).join('\n');
  return text.includes(evidence.quote) ? undefined : `the quote is not at ${describeSpan(evidence)}`;
}

/** As given; then without the line numbers and escapes that the model saw and may have copied. */
function spellings(quote: string): string[] {
  const plain = quote.replace(/\r\n?/g, '\n').replace(/^\n+|\n+$/g, '');
  return [...new Set([plain, plain.replace(/^ *\d+\|/gm, '').replace(/<\\(?=\/?(file|finding|related)\b)/gi, '<')])];
}

function occurrences(path: string, lines: readonly string[], quote: string): Evidence[] {
  const words = quote.split(/\s+/).filter(Boolean);
  if (words.length === 0) return [];
  const text = lines.join('\n');
  const pattern = new RegExp(words.map(patternOf).join('\\s+'), 'g');
  const indent = quote.length - quote.trimStart().length;
  const lineAt = lineCounter(text);
  return [...text.matchAll(pattern)].map(({ index, 0: matched }) => {
    const startLine = lineAt(index);
    const verbatim = text.startsWith(quote, index - indent) && quote.split('\n').length === matched.split('\n').length;
    const endLine = startLine + matched.split('\n').length - 1;
    return { path, startLine, endLine, quote: (verbatim ? quote : matched).toWellFormed() };
  });
}

/** Chinese is wrapped between any two characters, and a model will quote it without the break. */
function patternOf(word: string): string {
  return escapeRegExp(word).replace(/[\u3000-\u9fff\uff00-\uffef](?=.)/g, '$&(?:\\n\\s*)?');
}

function choose(found: Evidence[], { startLine, endLine }: Citation): Evidence | undefined {
  const [first] = found;
  if (!first || found.every((match) => match.startLine === first.startLine)) return first;
  if (!startLine) return undefined;
  const stated = { path: first.path, startLine, endLine: endLine ?? startLine };
  const near = found.filter((match) => Math.abs(match.startLine - startLine) <= SLACK_LINES);
  return (
    found.find((match) => match.startLine === startLine) ??
    found.find((match) => overlaps(match, stated)) ??
    (near.length === 1 ? near[0] : undefined)
  );
}

function withExcerpt(evidence: Evidence, lines: readonly string[]): Evidence {
  const excerpt = lines.slice(evidence.startLine - 1, evidence.endLine).join('\n');
  return excerpt === evidence.quote || excerpt.length > MAX_QUOTE_CHARS ? evidence : { ...evidence, excerpt };
}
