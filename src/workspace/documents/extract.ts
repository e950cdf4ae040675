import { randomUUID } from 'node:crypto';
import { decodeText } from '../text.ts';
import type { Ocr } from './ocr.ts';
import { isPdf } from './pages.ts';
import { fromPdf } from './pdf.ts';

export type Extracted = { text: string; unreadPages?: string } | { unreadable: string };

const MAX_HTML_DEPTH = 200;

export function isDocument(path: string): boolean {
  return /\.(pdf|x?html?)$/i.test(path);
}

/** The text that a person would read in a PDF or a web page. */
export function extractText(path: string, bytes: Buffer, ocr: Ocr): Promise<Extracted> {
  return isPdf(path) ? fromPdf(bytes, (pages) => ocr.read(path, bytes, pages)) : fromHtml(bytes);
}

async function fromHtml(bytes: Buffer): Promise<Extracted> {
  const html = decodeText(bytes)?.text;
  if (html === undefined) return { unreadable: 'binary' };
  const { convert } = await import('html-to-text');
  const block = (selector: string, options = {}) => ({ selector, options });
  // The library says that it left something out only by writing this in its place.
  const ellipsis = randomUUID();
  const text = convert(html, {
    wordwrap: false,
    limits: { maxDepth: MAX_HTML_DEPTH, maxInputLength: undefined, ellipsis },
    formatters: {
      // As in Markdown, so that sections are found in both alike.
      marked(element, walk, builder) {
        builder.openBlock({ leadingLineBreaks: 2 });
        builder.addInline('# ');
        walk(element.children, builder);
        builder.closeBlock({ trailingLineBreaks: 2 });
      },
    },
    selectors: [
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, format: 'marked' })),
      { ...block('table', { uppercaseHeaderCells: false, maxColumnWidth: 1000 }), format: 'dataTable' },
      block('a', { ignoreHref: true }),
      { selector: 'img', format: 'skip' },
    ],
  });
  return text.includes(ellipsis)
    ? { unreadable: `not read: a page nested over ${MAX_HTML_DEPTH} levels deep` }
    : { text };
}
