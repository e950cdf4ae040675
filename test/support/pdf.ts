import { execFileSync } from 'node:child_process';

/** Text, or a grey picture that fills the page, with any text on top. */
type Page = string | { width: number; height: number; pixels: Buffer; text?: string };

/** A scan of nothing, for where it is not read. */
export const PICTURE = { width: 2, height: 2, pixels: Buffer.alloc(4, 255) };

/** A picture of a page with this text, of over 2 MB as real scans are. It needs pdftoppm. */
export function scanOf(text: string) {
  const drawn = execFileSync('pdftoppm', ['-r', '160', '-gray', '-'], { input: pdfOf([text]), maxBuffer: 2 ** 24 });
  const [width, height] = drawn.toString('latin1', 3, 20).split(/\s/, 2).map(Number);
  return { width, height, pixels: drawn.subarray(-width * height) };
}

/** The smallest PDF that has these pages. Its text is Latin. */
export function pdfOf(pages: Page[], { encrypted = false } = {}) {
  const streamOf = (fields, data) => `<< ${fields} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${4 + 3 * index} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    ...pages.flatMap((page, index) => {
      const { text = '', width, height, pixels } = typeof page === 'string' ? { ...PICTURE, text: page } : page;
      const picture = typeof page === 'string' ? '' : 'q 612 0 0 792 0 0 cm /Scan Do Q ';
      const lines = text.split('\n').map((line) => `(${line}) Tj T*`);
      const top = picture ? 40 : 700;
      const resources = `/Font << /F1 3 0 R >> /XObject << /Scan ${6 + 3 * index} 0 R >>`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << ${resources} >> /Contents ${5 + 3 * index} 0 R >>`,
        streamOf('', picture + (text && `BT /F1 12 Tf 16 TL 72 ${top} Td ${lines.join(' ')} ET`)),
        streamOf(
          `/Subtype /Image /Width ${width} /Height ${height} /ColorSpace /DeviceGray /BitsPerComponent 8`,
          pixels.toString('latin1'),
        ),
      ];
    }),
  ];
  let body = '%PDF-1.4\n';
  const offsets = objects.map((object, index) => {
    const offset = body.length;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return `${String(offset).padStart(10, '0')} 00000 n \n`;
  });
  const lock = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${'ab'.repeat(32)}> /U <${'cd'.repeat(32)}> >> /ID [<01> <01>]`;
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${encrypted ? lock : ''} >>`;
  return Buffer.from(
    `${body}xref\n0 ${objects.length + 1}\n0000000000 65535 f \n${offsets.join('')}${trailer}\nstartxref\n${body.length}\n%%EOF\n`,
    'latin1',
  );
}
