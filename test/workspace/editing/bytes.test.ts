import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { bytesOf, openDocument } from '../../../src/workspace/editing/document.ts';
import { Refusal } from '../../../src/workspace/editing/refusal.ts';
import { applyEdits, replaceText } from '../../../src/workspace/editing/text-edits.ts';

const hex = (...sequences) => sequences.map((each) => Buffer.from(each, 'hex'));
const SAVED_AS = [
  { encoding: 'utf-8', bom: false, words: ['é', '日本語', '😀', '\uFFFD'], damage: [] },
  { encoding: 'utf-8', bom: true, words: ['é', '😀', '\uFFFD'], damage: hex('ff', 'e282', 'f09f98', 'c080', 'eda080') },
  { encoding: 'utf-16le', bom: true, words: ['é', '😀', '\u0a0a'], damage: hex('00d8', '01dc') },
  { encoding: 'utf-16be', bom: true, words: ['é', '😀'], damage: hex('d800') },
  { encoding: 'utf-32le', bom: true, words: ['é', '😀'], damage: [] },
  { encoding: 'latin1', bom: false, words: ['café', 'naïve', '\x81'], damage: [] },
  { encoding: 'gbk', bom: false, words: ['这是一个中文注释'], damage: [] },
  { encoding: 'shift_jis', bom: false, words: ['これは日本語の表示です'], damage: [] },
];

const files = fc.constantFrom(...SAVED_AS).chain((saved) => {
  const piece = fc.constantFrom('code();', '\t', 'a\rb', '$&', ...saved.words, ...saved.damage);
  const pieces = fc.array(piece, { maxLength: 3 });
  const line = fc.record({ left: pieces, right: pieces, ending: fc.constantFrom('\n', '\r\n') });
  return fc.record({
    saved: fc.constant(saved),
    lines: fc.array(line, { minLength: 1, maxLength: 6 }),
    terminated: fc.boolean(),
    pick: fc.nat(),
    inserted: fc.constantFrom('new', '', '$& $$ $1', 'one\ntwo'),
  });
});

test('an edit changes no other byte, however much of the file it quotes', () => {
  const property = fc.property(files, ({ saved, lines, terminated, pick, inserted }) => {
    const target = pick % lines.length;
    const encode = (part) => (typeof part === 'string' ? iconv.encode(part, saved.encoding, { addBOM: false }) : part);
    const spaced = (pieces) => pieces.flatMap((piece) => [piece, ' ']);
    const isOpen = (index) => !terminated && index === lines.length - 1;
    const build = (word) =>
      Buffer.concat(
        [
          saved.bom ? '\uFEFF' : '',
          ...lines.flatMap(({ left, right, ending }, index) => [
            `line ${index} `,
            ...spaced(left),
            index === target ? `<${word}>` : '',
            ...spaced(right),
            isOpen(index) ? '' : ending,
          ]),
        ].map(encode),
      );
    const ending = (isOpen(target) ? lines[target - 1] : lines[target])?.ending ?? '\n';
    const expected = build(inserted.replace('\n', ending)).toString('hex');
    const document = openDocument('a.txt', build('WORD'), 'key');
    const whole = document.text.replace('WORD', () => inserted);
    for (const edited of [
      applyEdits(document, [{ oldText: 'WORD', newText: inserted }]),
      applyEdits(document, [{ oldText: document.text, newText: whole }]),
      replaceText(document, whole),
    ]) {
      expect(bytesOf(edited).toString('hex')).toBe(expected);
    }
  });
  fc.assert(property, { seed: 3, numRuns: 600 });
});

test('a stray last byte of UTF-16 stays', () => {
  const bytes = (text) => Buffer.concat([Buffer.from(`\uFEFF${text}`, 'utf16le'), Buffer.from([7])]);
  const edited = applyEdits(openDocument('a', bytes('one\n'), 'key'), [{ oldText: 'one', newText: 'two' }]);
  expect(bytesOf(edited)).toEqual(bytes('two\n'));
});

test('whatever the bytes around it, an edit changes none of them or is refused', () => {
  const junk = fc.uint8Array({ min: 32, max: 255, maxLength: 40 });
  const outcomes = new Set();
  const property = fc.property(junk, junk, (before, after) => {
    const bytes = (word) => Buffer.concat([before, Buffer.from(`\nconst value = ${word};\n`), after]);
    let edited = null;
    try {
      edited = bytesOf(applyEdits(openDocument('a', bytes('first'), 'key'), [{ oldText: 'first', newText: 'second' }]));
    } catch (error) {
      expect(error).toBeInstanceOf(Refusal);
    }
    outcomes.add(edited ? 'edited' : 'refused');
    if (edited) expect(edited).toEqual(bytes('second'));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
  expect([...outcomes].sort()).toEqual(['edited', 'refused']);
});

test.each([
  ['shift_jis', '新機能'],
  ['big5', '成功'],
])('%s that is too short to be recognised is not edited as something else', (encoding, word) => {
  const document = openDocument('a.js', iconv.encode(`oldLog('${word}');\nreturn check(name);\n`, encoding), 'key');
  expect(document.text).not.toContain(word);
  expect(() => applyEdits(document, [{ oldText: 'oldLog', newText: 'log' }])).toThrow(Refusal);
});

test('a UTF-8 mark holds although a byte is damaged', () => {
  const bytes = (word) => Buffer.concat([Buffer.from(`\uFEFF${word} // `), Buffer.from([0xff, 10])]);
  expect(bytesOf(applyEdits(openDocument('a', bytes('one'), 'key'), [{ oldText: 'one', newText: 'Grüße' }]))).toEqual(
    bytes('Grüße'),
  );
});
