import { describe, expect, test } from 'vitest';
import { chooseRewrites } from '../../../src/kinds/migration/learn/choose.ts';
import { deriveRewrites } from '../../../src/kinds/migration/learn/derive.ts';
import { draftOf, textOf } from '../../workspace/editing/support.ts';

test.each([
  [
    'py',
    ['self.assertEqual(a, 1)', 'assert a == 1'],
    ['self.assertEqual(f(b), [2])', 'assert f(b) == [2]'],
    ['self.assertEqual(x.y, "z")', 'assert x.y == "z"'],
  ],
  [
    'js',
    ["const a = require('a');", "import a from 'a';"],
    ["const b = require('b');", "import b from 'b';"],
    ["const c = require('./c');", "import c from './c';"],
  ],
  [
    'js',
    ['x = oldLog(1);', 'x = log.info(1);'],
    ['oldLog(a, b);', 'log.info(a, b);'],
    ['f(oldLog());', 'f(log.info());'],
  ],
  ['txt', ['see old', 'see new'], ['old one', 'new one'], ['an old, older one', 'an new, older one']],
])('what two diffs in %s have in common does a third: %j', async (extension, first, second, [before, after]) => {
  const examples = [first, second].map(([old, now], index) => ({
    name: `${index}.${extension}`,
    before: `${old}\n`,
    after: `${now}\n`,
  }));
  const path = `third.${extension}`;
  const { draft, applied } = await draftOf({ [path]: `${before}\n` });

  const common = deriveRewrites(examples).filter(({ files }) => files === 2);
  const rewritten = await applied(
    draft.rewrite(
      [path],
      common.map(({ rewrite }) => rewrite),
    ),
  );

  expect(await textOf(rewritten, path)).toBe(`${after}\n`);
});

test('a name that changes only in its import is not renamed elsewhere', () => {
  const examples = ['a.py', 'b.py'].map((name) => ({ name, before: 'import unittest\n', after: 'import pytest\n' }));

  expect(new Set(deriveRewrites(examples).map(({ rewrite }) => rewrite.pattern))).toEqual(new Set(['import unittest']));
});

describe('a rewrite with an exception among the accepted changes', () => {
  const examples = [{ name: 'a.py', before: 'eq(a, 1)\neq(b, None)\n', after: 'assert a == 1\nassert b is None\n' }];
  const general = { pattern: 'eq($A, $B)', fix: 'assert $A == $B' };

  test('is set aside', async () => {
    expect(await chooseRewrites([general], [], examples)).toMatchObject({
      rewrites: [],
      setAside: [{ rewrite: general }],
    });
  });

  test.each([
    ['before', [{ pattern: 'eq($A, None)', fix: 'assert $A is None' }, general]],
    ['after', [general, { regex: '== None$', fix: 'is None' }]],
  ])('is taken with the one that makes the exception %s it', async (_, used) => {
    expect(await chooseRewrites(used, [], examples)).toMatchObject({ rewrites: used, setAside: [] });
  });
});

test('a rewrite that holds only once another has been applied is taken after it', async () => {
  const examples = [{ name: 'a.py', before: 'import os\nraises(E)\n', after: 'import os, pytest\npytest.raises(E)\n' }];
  const addImport = { regex: '^import os$(?=[^]*pytest)', fix: 'import os, pytest' };
  const qualify = { pattern: 'raises($E)', fix: 'pytest.raises($E)' };

  expect((await chooseRewrites([addImport, qualify], [], examples)).rewrites).toMatchObject([qualify, addImport]);
});
