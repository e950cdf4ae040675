import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readLabels } from '../../src/eval/labels.ts';
import { tempFolder } from '../support/repository.ts';

const read = (name, content) => readLabels(join(tempFolder({ [name]: content }), name));

const LABELS = [
  { path: 'src/café.js', lines: { startLine: 3, endLine: 5 }, checks: ['xss'], cwes: [], real: true },
  { path: 'src/b.js', lines: { startLine: 9, endLine: 9 }, checks: [], cwes: [89], real: false },
];
const CSV = 'path,lines,check,cwe,label,note\nsrc/café.js,3-5,xss,,real,"a, b\nc"\nsrc/b.js,9,,89,decoy,\n';

test.each([
  ['plain.csv', CSV],
  ['windows.csv', Buffer.from(CSV.replaceAll('\n', '\r\n').replaceAll('/', '\\'), 'latin1')],
  ['unicode.txt', Buffer.from(`\ufeff${CSV.replaceAll(',', '\t')}`, 'utf16le')],
  ['twice.csv', `${CSV}${CSV}`],
  [
    'sheet.csv',
    '\ufeffsep=;\nOur flaws\n;;;\n"File";Start line;End line;Check;CWE;Real?\n./src/café.js;3;5;XSS;n/a;TRUE\n;;;\n src/b.js ;9,0;;;CWE-089;no\n',
  ],
  [
    'list.json',
    JSON.stringify(
      [
        { file: 'src/café.js', lines: [3, 5], check: ['xss'], cwe: null, decoy: false },
        { file: 'src/b.js', line: '9', cwe: 'CWE-89', decoy: true },
      ],
      null,
      '\t',
    ),
  ],
  [
    'labels.yml',
    'name: ours\nlabels:\n- {path: src/café.js, lines: L3–L5, check: xss, label: Real}\n- {path: src/b.js, start_line: 9, cwe: 89, real: no}',
  ],
])('%s gives the same labels', async (name, content) => {
  expect(await read(name, content)).toEqual(LABELS);
});

test.each([
  ['date.csv', CSV.replace('3-5', '05-Mar'), /"05-Mar" is not a line.*startLine and endLine/],
  ['backwards.csv', CSV.replace(',9,', ',9-2,'), /csv:4: "9-2" is not a line/],
  ['misspelt.csv', CSV.replace('label', 'lable'), /needs a label: real or decoy/],
  ['open.csv', CSV.replace('c"', 'c'), /csv:2: Quote Not Closed/],
  ['headless.csv', 'a.js,1,xss,real', /no row names the columns/],
  ['empty.csv', 'path,lines,check,label\n', /holds no labels/],
  ['book.xlsx', Buffer.from('PK\x03\x04\0\0\0\0\0\x01'), /Save it as CSV/],
  ['large.csv', CSV.repeat(12_000), /over the limit of 1 MB/],
  ['both.yaml', '\n- {path: a, line: 1, cwe: 1, real: true, decoy: true}', /yaml:2: .*both real and a decoy/],
  ['end.yaml', '- {path: a, endLine: 4, cwe: 1, real: true}', /needs lines/],
])('%s is refused, with the cause', async (name, content, message) => {
  await expect(read(name, content)).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(message),
  });
});
