import fc from 'fast-check';
import { expect, test } from 'vitest';
import { draftOf, textOf } from './support.ts';

const lines = fc.array(fc.constantFrom('a', '  b', '\tc', '', '        é😀', '$A', '# d', '// e'), { minLength: 2 });

/** How each language spells a string that spans lines, a comment, and a function around a statement. */
const LANGUAGES = {
  js: { quote: '`', comment: '//', around: (statement) => `function f() {\n${statement};\n}\n` },
  py: { quote: '"""', comment: '#', around: (statement) => `def f():\n${statement}\n` },
  go: { quote: '`', comment: '//', around: (statement) => `package p\nfunc f() {\n${statement}\n}\n` },
};

const SELECTORS = { js: 'call_expression', py: 'call', go: 'call_expression' };

/** Arguments with any indentation, strings that span lines, and comments between them. */
function argumentsIn({ quote, comment }) {
  const value = fc.oneof(
    fc.constantFrom('1', 'x.y'),
    lines.map((text) => quote + text.join('\n') + quote),
    fc.constant('g(\n   1,\n\t2,\n)'),
  );
  const gap = fc.constantFrom(', ', ',\n', ',\n          ', `, ${comment} why\n  `, `,\n\t${comment} a, b)\n`);
  return fc.tuple(value, fc.array(fc.tuple(gap, value), { maxLength: 3 })).map((parts) => parts.flat(2).join(''));
}

test.each(Object.keys(LANGUAGES))('in %s, what a rewrite captures keeps its bytes', async (extension) => {
  const language = LANGUAGES[extension];
  const call = fc.record({ indent: fc.constantFrom(' ', '    ', '\t', '\t\t\t'), args: argumentsIn(language) });
  const calls = fc.sample(call, { seed: 13, numRuns: 60 });
  const paths = calls.map((_, index) => `${index}.${extension}`);
  const files = calls.map(({ indent, args }, index) => [paths[index], language.around(`${indent}old(${args})`)]);
  const { draft, applied } = await draftOf(Object.fromEntries(files));

  for (const [before, after] of [
    ['log.fresh(', ')'],
    ['fresh(\n    0,\n    ', ')'],
  ]) {
    const rule = { pattern: { context: language.around(' old($$$A)'), selector: SELECTORS[extension] } };
    const result = await draft.rewrite(paths, [{ rule, fix: `${before}$$$A${after}` }]);
    const rewritten = await applied(result);
    for (const [index, { indent, args }] of calls.entries()) {
      const expected = language.around(`${indent}${before.replaceAll('\n', `\n${indent}`)}${args}${after}`);
      expect(await textOf(rewritten, paths[index])).toBe(expected);
    }
  }
});

test.each([
  ['a trailing comment stays one', 'a.js', 'old(a // why\n);\n', 'old($$$A)', 'f($$$A, 0)', 'f(a // why\n, 0);\n'],
  [
    'a statement keeps its semicolon, or its lack of one',
    'a.js',
    'var a = 1;\nvar b = 2\n',
    'var $A = $B',
    'let $A = $B',
    'let a = 1;\nlet b = 2\n',
  ],
  [
    'a block that moves is indented, but not its strings',
    'a.py',
    'if a:\n  x = """\n  one\n"""\n  y()\n',
    'if a:\n  $$$B',
    'if a:\n  if b:\n    $$$B',
    'if a:\n  if b:\n    x = """\n  one\n"""\n    y()\n',
  ],
])('%s', async (_, path, text, pattern, fix, expected) => {
  const { draft, applied } = await draftOf({ [path]: text });
  expect(await textOf(await applied(draft.rewrite([path], [{ pattern, fix }])), path)).toBe(expected);
});

test('a file is left alone, and the others are not, if a comment would be lost or an error added', async () => {
  const files = {
    'a.js': 'old(1, /* why */ 2);\n',
    'b.js': 'old(1, 2);\n',
    'c.js': 'bad(1);\n',
    'd.js': 'old(1, 2); )',
  };
  const { draft } = await draftOf(files);
  const result = await draft.rewrite(Object.keys(files), [
    { pattern: 'old($A, $B)', fix: 'fresh($B, $A)' },
    { pattern: 'bad($A)', fix: 'worse($A, ]' },
  ]);

  expect(result.refused).toEqual({ 'a.js': expect.stringContaining('comment'), 'c.js': 'it would add a syntax error' });
  expect(Object.keys(result.changes)).toEqual(['b.js', 'd.js']);
});

test.each([
  ['x = old(\n  a\n  + b\n)\n', '$A', 'out of their brackets'],
  ['x = old("a"\n        "b")\n', '$A', 'out of their brackets'],
  ['if x: old(1)\n', 'first($A)\nsecond()', 'several statements'],
  ['x = old(\n  a\n  + b\n)\n', 'fresh($A)', undefined],
  ['x = old([\n  a,\n])\n', '$A', undefined],
  ['if x:\n  old(1)\n', 'first($A)\nsecond()', undefined],
])('a rewrite of %j to %j is refused only if its lines would mean something else', async (text, fix, why) => {
  const { draft } = await draftOf({ 'a.py': text });
  const { refused = {}, changes } = await draft.rewrite(['a.py'], [{ pattern: 'old($A)', fix }]);

  expect([refused['a.py'], 'a.py' in changes]).toEqual([why && expect.stringContaining(why), !why]);
});
