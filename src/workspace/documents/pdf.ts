import type { getDocumentProxy } from 'unpdf';
import { counted, groupBy, someOf } from '../../contracts/collections.ts';
import { messageOf } from '../../contracts/errors.ts';
import type { Extracted } from './extract.ts';
import type { OcrPage } from './ocr.ts';
import { joinPages, type Page } from './pages.ts';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

const MAX_PAGES = 3000;
/** A scanned page may carry this much text of its own: a number, a date, the scanner's stamp. */
const STAMP_CHARS = 200;
/** And this much, if a picture fills it: a court's header, a signing service's id and a footer. */
const STAMPS_CHARS = 1000;
const FULL_PAGE_SHARE = 0.8;
/** A third of a page's width. */
const PICTURE_POINTS = 200;
/** Letters that are drawn as outlines take at least this many steps to fill a few lines. */
const OUTLINE_STEPS = 100;

/** The text of each page. `recognize` is asked for those that are pictures, by their numbers. */
export async function fromPdf(bytes: Buffer, recognize: (pages: number[]) => Promise<OcrPage[]>): Promise<Extracted> {
  const layer = await textLayerOf(bytes);
  if ('unreadable' in layer) return layer;
  const pages: Page[] = layer.texts.map((text) => ({ text }));
  const recognized = await recognize(layer.scanned);
  const unread = recognized.filter((each) => 'problem' in each);
  for (const each of recognized) {
    const own = layer.texts[each.page - 1] ?? '';
    if ('problem' in each) pages[each.page - 1] = { text: `${own}\n(A scanned page, which was not read.)`.trimStart() };
    // Where OCR finds little more than the page's own text, that text is the truer.
    else if (charsIn(each.text) > 1.2 * charsIn(own)) pages[each.page - 1] = { text: each.text, ocr: true };
  }

  const problems = [...groupBy(unread, ({ problem }) => problem)];
  if (!pages.some(({ ocr }) => ocr) && layer.texts.every((text) => charsIn(text) === 0)) {
    const why = problems.map(([problem]) => problem).join('; ');
    return { unreadable: why ? `not read: a scanned PDF (${why})` : 'not read: a PDF with no text in it' };
  }
  const lacks = problems.map(([problem, group]) => {
    const numbers = someOf(group.map(({ page }) => `${page}`));
    return `${counted(group.length, 'scanned page')} not read (${numbers}): ${problem}`;
  });
  return { text: joinPages(pages), ...(lacks.length > 0 && { unreadPages: lacks.join('; ') }) };
}

async function textLayerOf(bytes: Buffer): Promise<{ texts: string[]; scanned: number[] } | { unreadable: string }> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  try {
    // No image is decoded.
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0, maxImageSize: 0 });
    try {
      if (pdf.numPages > MAX_PAGES) return { unreadable: `not read: a PDF of over ${MAX_PAGES} pages` };
      const texts = (await extractText(pdf)).text.map(plain);
      const scanned: number[] = [];
      for (const [index, text] of texts.entries()) if (await isScanned(pdf, index + 1, text)) scanned.push(index + 1);
      return { texts, scanned };
    } finally {
      await pdf.loadingTask.destroy();
    }
  } catch (error) {
    const isLocked = Object(error).name === 'PasswordException';
    return {
      unreadable: isLocked
        ? 'not read: an encrypted PDF'
        : `not read: a broken PDF (${messageOf(error).slice(0, 100)})`,
    };
  }
}

/** Whether a page has next to no text and yet is not blank. */
async function isScanned(pdf: Pdf, number: number, text: string): Promise<boolean> {
  if (charsIn(text) > STAMPS_CHARS) return false;
  const { OPS } = await (await import('unpdf')).getResolvedPDFJS();
  const page = await pdf.getPage(number);
  const { fnArray: steps, argsArray: args } = await page.getOperatorList();
  const { width, height } = page.getViewport({ scale: 1 });
  // An image is drawn into a square of one point, so a large one shows in the transform that stretches it.
  function isStretch(step: number, at: number): boolean {
    if (step !== OPS.transform) return false;
    const [a, b, c, d] = args[at];
    if (charsIn(text) > STAMP_CHARS) return Math.abs(a * d - b * c) >= FULL_PAGE_SHARE * width * height;
    return Math.max(...[a, b, c, d].map(Math.abs)) >= PICTURE_POINTS;
  }
  return steps.some(isStretch) || (charsIn(text) === 0 && steps.length >= OUTLINE_STEPS);
}

/** Some fonts give Chinese characters as the radicals that look like them, and ligatures as one character. */
function plain(text: string): string {
  return text.replace(/[\u2f00-\u2fdf\ufb00-\ufb06]/g, (mark) => mark.normalize('NFKC'));
}

function charsIn(text: string): number {
  return text.replace(/\s/g, '').length;
}
