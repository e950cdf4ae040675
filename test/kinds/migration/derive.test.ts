import { expect, test } from 'vitest';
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
