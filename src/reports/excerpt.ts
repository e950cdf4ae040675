import type { Quoted } from '../contracts/findings.ts';
import { printableLines } from './text.ts';

/** Past this, the lines around a quote would bury it. */
const MAX_CONTEXT_CHARS = 200;

interface ExcerptLine {
  /** Padded to the width of the last. */
  number: string;
  text: string;
}

/** The lines of a piece of evidence: printable, numbered, and without the indentation that they share. */
export function excerptLines({ quote, excerpt = quote, startLine }: Quoted): ExcerptLine[] {
  const lines = printableLines(excerpt.length - quote.length > MAX_CONTEXT_CHARS ? quote : excerpt);
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/[^ ]/)));
  const digits = `${startLine + lines.length - 1}`.length;
  return lines.map((line, index) => ({
    number: `${startLine + index}`.padStart(digits),
    text: line.slice(indent).trimEnd(),
  }));
}
