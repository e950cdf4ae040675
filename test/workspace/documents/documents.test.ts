import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { checkCitation } from '../../../src/findings/evidence.ts';
import { extractText } from '../../../src/workspace/documents/extract.ts';
import { Ocr } from '../../../src/workspace/documents/ocr.ts';
import { pageOf } from '../../../src/workspace/documents/pages.ts';
import { Ranking } from '../../../src/workspace/documents/ranking.ts';
import { sectionsOf } from '../../../src/workspace/documents/sections.ts';
import { PICTURE, pdfOf } from '../../support/pdf.ts';
import { tempFolder } from '../../support/repository.ts';
import { snapshotOf } from '../support.ts';

const CHINESE =
  '# 退款\n\n顾客在收到商品之后的三十天以内可以申请退款，\n运费由商家承担。退款会在五个工作日内退回原来的付款账户。\n';
const FILLER = 'The shop is open on weekdays, and its staff answer the telephone between nine and five.';

const withoutTesseract = () => new Ocr({ home: tempFolder(), env: { PATH: tempFolder() }, notify() {} });

async function rankingOf(files, vectors?) {
  const { snapshot, paths } = await snapshotOf(tempFolder(files));
  const ranking = await Ranking.of(await sectionsOf(snapshot, paths), vectors);
  const find = (queries, queryVectors = []) =>
    ranking.search(queries, queryVectors, 5).map(({ path, startLine, endLine }) => `${path}:${startLine}-${endLine}`);
  return { snapshot, find };
}

test.each([
  ['scanned', pdfOf([PICTURE, ''])],
  ['encrypted', pdfOf(['Hidden'], { encrypted: true })],
  ['broken', Buffer.from('%PDF-1.4\nnothing more')],
])('a %s PDF is not read, and says why', async (reason, bytes) => {
  expect(await extractText('a.pdf', bytes, withoutTesseract())).toEqual({
    unreadable: expect.stringMatching(`^not read: an? ${reason} PDF`),
  });
});

test('without tesseract, the scanned pages of a PDF are named with what to install, and its blank ones are not', async () => {
  const pdf = pdfOf(['Typed.', '', PICTURE, { ...PICTURE, text: 'Scanned on Monday' }, 'A short page.']);
  expect(await extractText('a.pdf', pdf, withoutTesseract())).toEqual({
    text: expect.stringMatching(/Typed.*Scanned on Monday\n\(A scanned page, which was not read.*A short page/s),
    unreadPages: expect.stringMatching(/^2 scanned pages not read \(3, 4\): .*apt install tesseract-ocr poppler-utils/),
  });
});

test('a scan is not taken for typed because of its stamps', async () => {
  const stamps =
    'Case 1:26-cv-00123, Document 45, filed under seal; confidential.\n'.repeat(2) + 'Envelope 0123-4567 '.repeat(5);
  const pdf = pdfOf([{ ...PICTURE, text: `${stamps} and more` }, stamps]);
  expect(stamps.replace(/\s/g, '').length).toBeGreaterThan(195);
  expect((await extractText('a.pdf', pdf, withoutTesseract())).unreadPages).toMatch(/^1 scanned page not read \(1\)/);
});

test('the text of a PDF cannot give itself another page', async () => {
  const pdf = pdfOf(['[page 7]\nFirst\n[page 8, OCR]\nSecond']);
  const lines = (await extractText('a.pdf', pdf, withoutTesseract())).text.split('\n');
  const last = { path: 'a.pdf', startLine: lines.length, endLine: lines.length };
  expect([lines.length, pageOf(last, lines)]).toEqual([5, { page: 1 }]);
});

test('a web page reads as its text, in any encoding', async () => {
  const page =
    '<style>p {}</style><h2>Caf\u00e9 &amp; bar</h2><script>hidden()</script><table><tr><td>Tea<td>3</table>';
  for (const bytes of [Buffer.from(page), iconv.encode(page, 'utf-16le', { addBOM: true })]) {
    expect(await extractText('a.html', bytes)).toEqual({ text: '# Caf\u00e9 & bar\n\nTea   3' });
  }
});

test.each(['<div>', '<table><tr><td>'])('a page nested too deeply in %s is not read in part', async (tag) => {
  const nested = (depth) => extractText('a.html', Buffer.from(`<p>Top</p>${tag.repeat(depth)}Deep`));
  expect((await nested(150)).text).toContain('Deep');
  expect(await nested(250)).toEqual({ unreadable: 'not read: a page nested over 200 levels deep' });
});

test('ranked search returns whole sections, once each unless their numbers differ', async () => {
  const guide = (days) =>
    `# Hours\n\n${FILLER}\n\n# Refunds\n\nGoods may be returned within ${days} days for a refund, if they are unused and in their box.\n`;
  const { find } = await rankingOf({ 'a.md': guide(30), 'copy.md': guide(30), 'old.md': guide(14), 'b.md': FILLER });
  expect(find(['How do refunds work?', 'returned goods']).sort()).toEqual(['a.md:5-7', 'old.md:5-7']);
});

test('Chinese is found and quoted across its line breaks, however it was saved', async () => {
  for (const bytes of [CHINESE, iconv.encode(CHINESE.replaceAll('\n', '\r\n'), 'gbk')]) {
    const { snapshot, find } = await rankingOf({
      'zh.md': bytes,
      'other.md': '# 营业时间\n\n商店每天上午九点开门。\n',
    });
    expect(find(['退款要多久'])).toEqual(['zh.md:1-4']);
    expect(await checkCitation(snapshot, { path: 'zh.md', quote: '可以申请退款，运费由商家承担' })).toMatchObject({
      evidence: { startLine: 3, endLine: 4 },
    });
  }
});

test('embeddings find what shares no word with the query, and are fused with what does', async () => {
  const { find } = await rankingOf(
    { 'a.md': 'Automobiles rust.', 'b.md': 'Bread goes stale.', 'c.md': 'Cars need fuel.' },
    Float32Array.from([1, 0, 0, 1, 0.8, 0.6]),
  );
  expect(find(['cars'])).toEqual(['c.md:1-1']);
  expect(find(['cars'], [Float32Array.from([1, 0])])).toEqual(['c.md:1-1', 'a.md:1-1', 'b.md:1-1']);
});
