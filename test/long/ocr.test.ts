// Needs tesseract with its English and orientation data, and pdftoppm.

import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { extractText } from '../../src/workspace/documents/extract.ts';
import { Ocr } from '../../src/workspace/documents/ocr.ts';
import { call, useMuster } from '../support/muster.ts';
import { PICTURE, pdfOf, scanOf } from '../support/pdf.ts';
import { tempFolder } from '../support/repository.ts';

const setUp = useMuster();
const TERMS = [
  'The tenant shall keep the garden in good order at all times.',
  'The deposit is returned within fourteen days of the last day.',
  'Neither party may end this agreement during the first year.',
  'Repairs to the roof and the walls are paid for by the owner.',
].join('\n');

function read(pdf, { home = tempFolder(), env = {}, ...limits } = {}) {
  const context = { home, env: { ...process.env, ...env }, notify() {} };
  return extractText('a.pdf', pdf, new Ocr(context, { pages: 10, minutes: 5, pageSeconds: 60, ...limits }));
}

test('a quote from a scanned page has its page and the mark in every format, and one from a typed page has no mark', async () => {
  const sources = tempFolder({
    'lease.pdf': pdfOf(['The rent is due on Mondays.', '', { ...scanOf(TERMS), text: 'Scanned by the agency' }]),
    'huge.pdf': '',
  });
  truncateSync(join(sources, 'huge.pdf'), 101 * 2 ** 20);
  const evidence = ['returned within fourteen days', 'due on Mondays'].map((quote) => ({ path: 'lease.pdf', quote }));
  const { muster } = await setUp(({ role, brief }) =>
    role === 'lead'
      ? call('submit_decision', {
          summary: 'Two weeks.',
          claims: [{ text: 'In two weeks.', kind: 'fact', basis: brief.match(/F-\w+/g) }],
        })
      : call('submit_result', { summary: 'Two weeks.', findings: [{ title: 'In two weeks', evidence }] }),
  );

  const { code, stdout, stderr } = await muster('ask', 'When is the deposit returned?', sources);

  expect(code).toBe(0);
  expect(stderr).toContain('Reading 1 scanned page of lease.pdf by OCR.');
  expect(stdout).toContain('huge.pdf: not read: a PDF of over 100 MB');
  const pages = [stdout];
  for (const format of ['md', 'html', 'sarif']) pages.push((await muster('report', 'last', '--format', format)).stdout);
  for (const page of pages) {
    expect(page).toContain('lease.pdf, page 3 (OCR)');
    expect(page).toMatch(/lease.pdf, page 1(?! \(OCR)/);
  }
  const { json } = await muster('report', 'last', '--json');
  expect(json.answer.claims[0].evidence.map(({ page, ocr }) => [page, ocr])).toEqual([
    [3, true],
    [1, undefined],
  ]);
  expect((await muster('replay', 'last', '--agents')).code).toBe(0);
});

test('a report names the pages that were not read, and does not call their file reviewed', async () => {
  const { muster } = await setUp(
    ({ role }) => call(role === 'lead' ? 'submit_decision' : 'submit_result', { summary: 'Nothing.' }),
    { MUSTER_OCR_LANGUAGES: 'eng+nosuch' },
  );

  const { json } = await muster('ask', 'Who pays?', tempFolder({ 'a.pdf': pdfOf(['Typed.', PICTURE]) }), '--json');

  expect(json.notices).toContainEqual(
    expect.stringMatching(/^a.pdf: 1 scanned page not read \(2\): tesseract lacks the language "nosuch".*eng/),
  );
  expect(json.coverage.files).toMatchObject([{ path: 'a.pdf', status: 'scanned' }]);
});

test('a page that was scanned upside down is read', async () => {
  const scan = scanOf(TERMS);
  const { text } = await read(pdfOf([{ ...scan, pixels: scan.pixels.reverse() }]));
  expect(text).toMatch(/^\[page 1, OCR\].*within fourteen days/s);
});

test("a picture with no words leaves a page's own text, unmarked", async () => {
  expect(await read(pdfOf([{ ...PICTURE, text: 'Figure 1: the garden' }]))).toEqual({
    text: '[page 1]\nFigure 1: the garden',
  });
});

test('past the limit of pages the rest are named, and the next launch reads on', async () => {
  const [pdf, home] = [pdfOf([scanOf(TERMS), scanOf(TERMS)]), tempFolder()];
  expect((await read(pdf, { home, pages: 1 })).unreadPages).toMatch(/^1 scanned page not read \(\d\).*ask again/);
  expect(await read(pdf, { home, pages: 1 })).toEqual({ text: expect.stringMatching(/page 1, OCR.*page 2, OCR/s) });
});

test.each([
  [{ pageSeconds: 0.001 }, 'took over 0.001 s on a page'],
  [{ minutes: 0 }, 'within 0 minutes'],
])('past the time limit %o a scan is not read, and says so', async (limit, reason) => {
  expect((await read(pdfOf([scanOf(TERMS)]), limit)).unreadable).toContain(reason);
});
