// In the text of a PDF, a line such as `[page 3]` or `[page 3, OCR]` begins each page.

import type { Span } from '../../contracts/snapshot.ts';

export interface Page {
  text: string;
  ocr?: true;
}

const MARK = /^\[page (\d+)(, OCR)?\]$/;

export function isPdf(path: string): boolean {
  return /\.pdf$/i.test(path);
}

/** A page's own line that looks like a mark is indented, so that it cannot pass for one. */
export function joinPages(pages: Page[]): string {
  return pages
    .map(({ text, ocr }, index) => {
      const body = text.trimEnd().replace(/^\[page \d/gm, ' $&') || '(No text on this page.)';
      return `[page ${index + 1}${ocr ? ', OCR' : ''}]\n${body}`;
    })
    .join('\n');
}

/** The page of a PDF on which these lines begin, and whether any of them was read by OCR. */
export function pageOf(
  { path, startLine, endLine }: Span,
  lines: readonly string[],
): { page: number; ocr?: true } | undefined {
  const first = isPdf(path) ? lines.slice(0, startLine).findLastIndex((line) => MARK.test(line)) : -1;
  if (first < 0) return undefined;
  const marks = lines.slice(first, endLine).map((line) => MARK.exec(line));
  return { page: Number(marks[0]?.[1]), ...(marks.some((mark) => mark?.[2]) && { ocr: true }) };
}
