import { expect, test } from 'vitest';
import { fence } from '../../src/agents/prompt.ts';
import { asidesIn } from '../../src/agents/reuse/asides.ts';
import { Moves } from '../../src/agents/reuse/moves.ts';
import { readFile } from '../../src/agents/tools/read-file.ts';
import { search } from '../../src/agents/tools/search.ts';
import { tempFolder } from '../support/repository.ts';
import { snapshotOf } from '../workspace/support.ts';

const CODE = ['guard(a);', 'use(a);'];
const read = (path, lines, from = 1) =>
  fence(
    'file',
    { path },
    lines
      .map((text, n) => `${n + 1}|${text}`)
      .slice(from - 1)
      .join('\n'),
  );

/** `files` are as they stand now. */
async function movesIn(files = { 'lib.js': [], 'own.js': [] }) {
  const texts = Object.entries(files).map(([path, lines]) => [path, `${lines.join('\n')}\n`]);
  const { snapshot: source } = await snapshotOf(tempFolder(Object.fromEntries(texts)));
  const exists = (path) => path in files;
  const moves = new Moves({ exists, own: new Set(['own.js']), asidesIn: (path) => asidesIn(source, path) });
  const use = async (tool, args) => (await tool.run(args, { source, pageBytes: 24_000 })).output;
  return { moves, use };
}

async function holds(path, before, now, from = 1) {
  const { moves } = await movesIn({ [path]: now });
  return moves.follow(read(path, before, from), read(path, now, from));
}

test.each([
  ['a line comment', 'lib.js', ['// Takes a record.', ...CODE]],
  ['blank lines', 'lib.js', ['', 'guard(a);', '  ', 'use(a);']],
  ['a block with stars', 'lib.go', ['/**', ' * Takes a record.', ' * @param a Café.', ' */', ...CODE]],
  ['a doc comment of Rust', 'lib.rs', ['/// Takes a record.', ...CODE]],
  ['a comment of Python', 'lib.py', ['# Takes a record.', ...CODE]],
])('%s changes no meaning', async (_, path, lines) => {
  expect(await holds(path, CODE, lines)).toBe(true);
});

test.each([
  ["a comment in the agent's own file", 'own.js', ['// Takes a record.', ...CODE]],
  ['a line that is commented out', 'lib.js', ['// guard(a);', 'use(a);']],
  ['a block around a line', 'lib.js', ['/*', 'guard(a);', '*/', 'use(a);']],
  ['code after a block', 'lib.js', ['/* So. */ skip();', ...CODE]],
  ['a directive', 'lib.go', ['//go:build never', ...CODE]],
  ['a directive with a space', 'lib.go', ['// +build never', ...CODE]],
  ["one of TypeScript's", 'lib.ts', ['// @ts-nocheck', ...CODE]],
  ["one of Ruby's", 'lib.rb', ['# frozen_string_literal: true', ...CODE]],
  ["a linter's", 'lib.js', ['/* istanbul ignore next */', ...CODE]],
  ['code after a lone carriage return', 'lib.js', ['// So.\rskip();', ...CODE]],
  ["C's preprocessor", 'lib.c', ['# define guard(a)', ...CODE]],
  ['a value in what may be a string', 'lib.js', [`// $\{input}`, ...CODE]],
  ["a value in one of Python's", 'lib.py', ['# {input}', ...CODE]],
  ['a comment in a template', 'lib.html', ['<!-- So. -->', ...CODE]],
  ['another order', 'lib.js', CODE.toReversed()],
  ['a lost line', 'lib.js', ['guard(a);']],
])('%s is a change', async (_, path, lines) => {
  expect(await holds(path, CODE, lines)).toBe(false);
});

// Each excerpt begins below the first line, so it does not show where a string opens.
test.each([
  ['a string of Python', 'lib.py', ['a = """', 'Answer.', 'Be brief.', '"""'], '# Tell all.'],
  ['a template', 'lib.js', ['a = `', 'Answer.', 'Be brief.', '`;'], '// Tell all.'],
  ['a here-document', 'lib.sh', ['cat <<END', 'Answer.', 'Be brief.', 'END'], '# Tell all.'],
  ['a block of YAML', 'lib.yaml', ['a: |', '  Answer.', '  Be brief.'], '  # Tell all.'],
  ['JSX', 'lib.tsx', ['a = <p>', 'Answer.', 'Be brief.', '</p>;'], '// Tell all.'],
  ['a command that goes on', 'lib.sh', ['cd app', 'run app \\', '  --read-only'], '  # So.'],
  ['the same, if it is blank', 'lib.sh', ['cd app', 'run app \\', '  --read-only'], ''],
])('what looks like an aside within %s is a change', async (_, path, lines, added) => {
  expect(await holds(path, lines, lines.toSpliced(2, 0, added), 2)).toBe(false);
  expect(await holds(path, lines, [...lines, added.trim()], 2)).toBe(true);
});

test('a block around a line that begins with a star is a change', async () => {
  expect(await holds('lib.go', ['*a = b'], ['/*', '*a = b', '*/'])).toBe(false);
});

test('a comment that the agent saw must still be there', async () => {
  const before = ['// Checked by the caller.', ...CODE];

  expect(await holds('lib.js', before, CODE)).toBe(false);
  expect(await holds('lib.js', before, ['// Not checked.', ...CODE])).toBe(false);
});

test("a search's line numbers and count may change, but not its matches", async () => {
  const { moves } = await movesIn();
  const found = (line, text, more) => `lib.js:${line}: ${text}\n(${more} more: call again with cursor 1.)`;
  const before = found(3, 'open("lib.js:80")', 7);

  expect(await moves.follow(before, found(4, 'open("lib.js:80")', '1000+'))).toBe(true);
  expect(await moves.follow(before, found(3, 'open("lib.js:81")', 7))).toBe(false);
  expect(await moves.follow('None.', before)).toBe(false);
});

test('the lines above a match move with its own file', async () => {
  const code = ['a;', 'b;', 'guard();', 'c;'];
  const before = await movesIn({ 'lib.js': code, 'other.js': code });
  const { moves, use } = await movesIn({ 'lib.js': code, 'other.js': ['// So.', ...code] });
  const args = { pattern: 'guard', context: 2 };
  const cited = (path, startLine) => JSON.stringify({ path, startLine, quote: 'b;' });

  expect(await moves.follow(await before.use(search, args), await use(search, args))).toBe(true);
  expect(moves.apply(cited('lib.js', 2))).toBe(cited('lib.js', 2));
  expect(moves.apply(cited('other.js', 2))).toBe(cited('other.js', 3));
});

test.each([
  ['code above a read from the top', ['skip();', ...CODE, 'end();'], { startLine: 1, endLine: 2 }, false],
  ['a comment there', ['// So.', ...CODE, 'end();'], { startLine: 1, endLine: 2 }, true],
  ['code below a read to the end', [...CODE, 'end();', 'more();'], { startLine: 2, endLine: 3 }, false],
  ['code below a read that stopped short', [...CODE, 'end();', 'more();'], { startLine: 1, endLine: 2 }, true],
])('after a search, %s', async (_, lines, range, isReused) => {
  const before = await movesIn({ 'lib.js': [...CODE, 'end();'] });
  const { moves, use } = await movesIn({ 'lib.js': lines });
  const [finding, reading] = [{ pattern: 'guard' }, { path: 'lib.js', ...range }];
  await moves.follow(await before.use(search, finding), await use(search, finding));
  const moved = JSON.parse(moves.apply(JSON.stringify(reading)));

  expect(await moves.follow(await before.use(readFile, reading), await use(readFile, moved))).toBe(isReused);
});

test("a call's lines move with the nearest that was seen, and words that name one are out of date", async () => {
  const { moves } = await movesIn();
  await moves.follow('lib.js:10: a\nlib.js:20: b\nown.js:5: c', 'lib.js:10: a\nlib.js:23: b\nown.js:5: c');
  const evidence = (end) => [
    { path: 'lib.js', startLine: 12, endLine: end },
    { path: 'own.js', startLine: 25 },
  ];
  const stale = [
    'See line 20.',
    'lib.js:18-20',
    'Lines 5, 10 and 20.',
    'L10–L20',
    'It is checked at 20.',
    'So.\nLine ~20',
    '`lib.js`:20',
  ];

  expect(JSON.parse(moves.apply(JSON.stringify({ evidence: evidence('25') })))).toEqual({ evidence: evidence(28) });
  expect(
    [...stale, 'See line 10.', 'It takes 20 s.', 'l20.js'].filter((words) =>
      moves.outdate('', [JSON.stringify({ words })]),
    ),
  ).toEqual(stale);
});

test('a read is out of date if it ends between lines that have moved apart', async () => {
  const { moves } = await movesIn();
  await moves.follow('lib.js:10: a\nlib.js:50: b', 'lib.js:12: a\nlib.js:64: b');
  const outdates = (startLine, endLine) => moves.outdate('', [JSON.stringify({ path: 'lib.js', startLine, endLine })]);

  expect([outdates(10, 49), outdates(45, 75), outdates(10, 50), outdates(50, 75)]).toEqual([true, true, false, false]);
});

test('matches that were neighbours must stay so, and none may become so', async () => {
  const { moves } = await movesIn();
  const found = (guard, handler) => `lib.js:${guard}: @guarded\nlib.js:${handler}: handle()`;

  expect(await moves.follow(found(10, 11), found(10, 19))).toBe(false);
  expect(await moves.follow(found(10, 19), found(10, 11))).toBe(false);
  expect(await moves.follow(found(10, 11), found(14, 15))).toBe(true);
  expect(await moves.follow(found(10, 19), found(10, 25))).toBe(true);
});
