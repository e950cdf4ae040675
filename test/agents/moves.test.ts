import { expect, test } from 'vitest';
import { fence } from '../../src/agents/prompt.ts';
import { Moves } from '../../src/agents/reuse/moves.ts';

const files = { exists: (path) => /^(own|lib)\./.test(path), own: new Set(['own.js']) };
const read = (path, ...lines) => fence('file', { path }, lines.map((text, n) => `${n + 1}|${text}`).join('\n'));
const CODE = ['guard(a);', 'use(a);'];

test.each([
  ['a line comment', 'lib.js', ['// Takes a record.', ...CODE]],
  ['blank lines', 'lib.js', ['', 'guard(a);', '  ', 'use(a);']],
  ['a block with stars', 'lib.go', ['/**', ' * Takes a record.', ' */', ...CODE]],
  ['a comment of Python', 'lib.py', ['# Takes a record.', ...CODE]],
])('%s changes no meaning', (_, path, lines) => {
  expect(new Moves(files).follow(read(path, ...CODE), read(path, ...lines))).toBe(true);
});

test.each([
  ["a comment in the agent's own file", 'own.js', ['// Takes a record.', ...CODE]],
  ['a line that is commented out', 'lib.js', ['// guard(a);', 'use(a);']],
  ['a block around a line', 'lib.js', ['/*', 'guard(a);', '*/', 'use(a);']],
  ['code after a block', 'lib.js', ['/* So. */ skip();', ...CODE]],
  ['a directive', 'lib.go', ['//go:build never', ...CODE]],
  ["C's preprocessor", 'lib.c', ['# define guard(a)', ...CODE]],
  ['a value in what may be a string', 'lib.js', [`// $\{input}`, ...CODE]],
  ["a value in one of Python's", 'lib.py', ['# {input}', ...CODE]],
  ['a comment in a template', 'lib.html', ['<!-- So. -->', ...CODE]],
  ['another order', 'lib.js', CODE.toReversed()],
  ['a lost line', 'lib.js', ['guard(a);']],
])('%s is a change', (_, path, lines) => {
  expect(new Moves(files).follow(read(path, ...CODE), read(path, ...lines))).toBe(false);
});

test('a comment that the agent saw must still be there', () => {
  const before = read('lib.js', '// Checked by the caller.', ...CODE);

  expect(new Moves(files).follow(before, read('lib.js', ...CODE))).toBe(false);
  expect(new Moves(files).follow(before, read('lib.js', '// Not checked.', ...CODE))).toBe(false);
});

test("a search's line numbers and count may change, but not its matches", () => {
  const found = (line, text, more) => `lib.js:${line}: ${text}\n(${more} more: call again with cursor 1.)`;
  const before = found(3, 'open("lib.js:80")', 7);

  expect(new Moves(files).follow(before, found(4, 'open("lib.js:80")', '1000+'))).toBe(true);
  expect(new Moves(files).follow(before, found(3, 'open("lib.js:81")', 7))).toBe(false);
  expect(new Moves(files).follow('None.', before)).toBe(false);
});

test("a call's lines move with the nearest that was seen, and words that name one are out of date", () => {
  const moves = new Moves(files);
  moves.follow('lib.js:10: a\nlib.js:20: b\nown.js:5: c', 'lib.js:10: a\nlib.js:23: b\nown.js:5: c');
  const evidence = (end) => [
    { path: 'lib.js', startLine: 12, endLine: end },
    { path: 'own.js', startLine: 25 },
  ];

  expect(JSON.parse(moves.apply(JSON.stringify({ evidence: evidence('25') })))).toEqual({ evidence: evidence(28) });
  expect(
    ['See line 20.', 'lib.js:18-20', 'See line 10.', 'It takes 20 s.'].map((words) => moves.outdate(words)),
  ).toEqual([true, true, false, false]);
});
