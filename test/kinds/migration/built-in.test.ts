import { expect, test } from 'vitest';
import { kinds } from '../../../src/kinds/index.ts';
import { loadPlaybook } from '../../../src/launch/playbooks.ts';
import { draftOf, textOf } from '../../workspace/editing/support.ts';

/** Each pair is a file before and after the playbook's rewrites. A text alone must be left to a model. */
async function expectRewrites(name, extension, cases) {
  const { rewrites } = await loadPlaybook({ kinds }, name);
  const paths = cases.map((_, index) => `test_${index}.${extension}`);
  const { draft, applied } = await draftOf(
    Object.fromEntries(cases.map(([text], index) => [paths[index], `${text}\n`])),
  );
  const rewritten = await applied(draft.rewrite(paths, rewrites));
  expect(await Promise.all(paths.map((path) => textOf(rewritten, path)))).toEqual(
    cases.map((pair) => `${pair.at(-1)}\n`),
  );
}

test('commonjs-to-esm rewrites only what keeps its meaning', async () => {
  await expectRewrites('commonjs-to-esm', 'js', [
    ["'use strict';\n\nconst a = require('a');", "import a from 'a';"],
    ["const { a, b: c } = require('a')", "import { a, b as c } from 'a'"],
    ["const { ...a } = require('./a.js');", "import * as a from './a.js';"],
    ["const a = require('./a.json');", "import a from './a.json' with { type: 'json' };"],
    ["const a = require('x').a;\nconst b = require('x').c;", "import { a } from 'x';\nimport { c as b } from 'x';"],
    ["require('a');\nconst b = require('b');", "import 'a';\nimport b from 'b';"],
    ['exports.a = a;\nmodule.exports.b = a;\nexports.c = 1;', 'export { a };\nexport { a as b };\nexport const c = 1;'],
    ['module.exports = { a, b };', 'export { a, b };'],
    ['module.exports = f(__dirname);', 'export default f(import.meta.dirname);'],
    ['module.exports = f;\nmodule.exports.a = 1;', 'export default f;\nmodule.exports.a = 1;'],
    ["process.env.A = 1;\nconst a = require('a');"],
    ["function f() {\n  const a = require('a');\n}"],
    ["const f = () => require('a');"],
    ["const { a = 1 } = require('a');"],
    ["var a = require('a');", "import a from 'a';"],
    ["var a = require('a');\na = null;"],
    ["const mode = (process.env.A = 1);\nconst a = require('a');"],
    ["let a = require('a');"],
    ['exports.setTimeout = (f) => setTimeout(f);'],
  ]);
});

test('unittest-to-pytest rewrites only what keeps its meaning', async () => {
  const method = '    def test(self):\n        pass';
  await expectRewrites('unittest-to-pytest', 'py', [
    ['self.assertEqual(a < b, c or d)', 'assert (a < b) == (c or d)'],
    ['self.assertFalse(a and b, "why")', 'assert not (a and b), "why"'],
    ['self.assertIn(a, b, msg="why")', 'assert a in b, "why"'],
    [
      'import os\n\ndef f(self):\n    with self.assertRaises(E) as e:\n        g()\n    h(e.exception, i.exception)',
      'import os\n\nimport pytest\n\ndef f(self):\n    with pytest.raises(E) as e:\n        g()\n    h(e.value, i.exception)',
    ],
    [
      `import unittest\n\n\nclass LruTests(unittest.TestCase):\n    def setUp(self):\n        pass\n${method}\n\n\nif __name__ == "__main__":\n    unittest.main()`,
      `class TestLru:\n    def setup_method(self):\n        pass\n${method}`,
    ],
    [`from unittest import TestCase\nclass ATest(Mixin, TestCase):\n    a = 1`, 'class TestA(Mixin):\n    a = 1'],
    [
      `from unittest import mock, TestCase\nclass TestA(TestCase):\n${method}`,
      `from unittest import mock\nclass TestA:\n${method}`,
    ],
    [`from django.test import TestCase\nclass TestA(TestCase):\n${method}`],
    [`import unittest\nclass ATest(unittest.TestCase):\n${method}\nclass B(ATest):\n    a = 1`],
    ['f(lambda: self.assertEqual(a, b))'],
    ['self.assertEqual(first=a, second=b)'],
  ]);
});
