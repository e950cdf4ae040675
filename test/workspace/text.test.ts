import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { decodeText, splitLines } from '../../src/workspace/text.ts';

test.each([
  ['utf-8', false, 'café 😀'],
  ['utf-8', true, 'café'],
  ['utf-16le', true, 'café 😀'],
  ['utf-16be', true, 'café'],
  ['utf-32le', true, 'café'],
  ['latin1', false, 'Größe des Menüs, déjà vu, création'],
  ['latin1', false, 'não há ação, größer'],
  ['windows-1252', false, '“quoted” costs 5 €'],
  ['gbk', false, '这个函数用来检查用户的密码是否正确'],
  ['shift_jis', false, 'この関数はユーザーのパスワードを確認します'],
  ['euc-kr', false, '이 함수는 사용자의 비밀번호를 확인합니다'],
  ['big5', false, '這個函數是用來檢查使用者的密碼是否正確'],
])('%s (mark: %s) reads as %s', (encoding, addBOM, words) => {
  const text = `// ${words}\r\n${'function check(user) { return user.ok; }\n'.repeat(20)}`;
  const bytes = iconv.encode(text, encoding, { addBOM });
  expect(decodeText(bytes).text).toBe(text);
});

test('a stray NUL does not make source code binary', () => {
  expect(decodeText(Buffer.from('const separator = "\0"; // joins the parts\n'))?.text).toContain('separator');
});

test('any bytes give well-formed text or none', () => {
  const anyBytes = fc.tuple(fc.constantFrom([], [0xff, 0xfe], [0xef, 0xbb, 0xbf]), fc.uint8Array());
  fc.assert(
    fc.property(anyBytes, ([mark, rest]) => decodeText(Buffer.from([...mark, ...rest]))?.text.isWellFormed() !== false),
    { seed: 1 },
  );
});

test.each([
  ['', []],
  ['\n', ['']],
  ['a\r\nb\n\nc', ['a', 'b', '', 'c']],
  ['a\rb\n', ['a\rb']],
])('the lines of %j', (text, lines) => expect(splitLines(text)).toEqual(lines));
