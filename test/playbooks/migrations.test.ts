import { expect, test } from 'vitest';
import { kinds } from '../../src/kinds/index.ts';
import { loadPlaybook, playbookProblems } from '../../src/launch/playbooks.ts';
import { renamedPath } from '../../src/workspace/editing/rename.ts';
import { draftOf } from '../workspace/editing/support.ts';

async function rewritten(name, path, text) {
  const playbook = await loadPlaybook({ kinds }, name);
  const { draft, applied } = await draftOf({ [path]: text });
  return (await (await applied(draft.rewrite([path], playbook.rewrites))).bytes(path)).toString();
}

test.each(['jest-to-node-test', 'node-protocol'])(
  '%s passes the checks that a playbook from a file gets',
  async (name) => {
    expect(await playbookProblems({ kinds }, await loadPlaybook({ kinds }, name))).toEqual([]);
  },
);

test('jest-to-node-test imports just what a CommonJS file uses, after its directive', async () => {
  const before = `'use strict'

// The subject.
const add = require('../add')

describe('add', () => {
  beforeAll(done => done())
  it.skip('waits', function (done) { helper(done => done()) })
  it('adds', () => { expect(add(1, 2)).toBe(3) })
})
`;
  expect(await rewritten('jest-to-node-test', 'add.test.js', before)).toBe(`'use strict'

// The subject.
const { describe, it, before } = require('node:test')
const assert = require('node:assert')
const add = require('../add')

describe('add', () => {
  before((t, done) => done())
  it.skip('waits', function (t, done) { helper(done => done()) })
  it('adds', () => { assert.strictEqual(add(1, 2), 3) })
})
`);
});

test('jest-to-node-test imports into a module, and leaves what it cannot keep as strict', async () => {
  const before =
    "import assert from 'assert';\ntest('a', () => {\n  expect(a).toEqual([]);\n  expect(a).not.toEqual([1]);\n});\n";
  expect(await rewritten('jest-to-node-test', 'a.test.js', before)).toBe(
    "import { test } from 'node:test'\nimport assert from 'assert';\ntest('a', () => {\n  assert.deepStrictEqual(a, []);\n  expect(a).not.toEqual([1]);\n});\n",
  );
});

test('jest-to-node-test gives every test a name that Node finds', async () => {
  const { rename } = await loadPlaybook({ kinds }, 'jest-to-node-test');
  const paths = ['__tests__/a/b.js', 'src/__tests__/c.test.js', '__tests__/d.spec.mjs', 'e.spec.js', 'f.test.js'];
  expect(paths.map((path) => renamedPath(path, rename))).toEqual([
    '__tests__/a/b.test.js',
    'src/__tests__/c.test.js',
    '__tests__/d.test.mjs',
    'e.test.js',
    'f.test.js',
  ]);
});

test('node-protocol prefixes imports, and no other string', async () => {
  const before = `import fs from 'fs/promises';\nexport { join } from "path";\nconst os = require('os'), a = require('./os'), b = use('os');\nimport('zlib');\n`;
  expect(await rewritten('node-protocol', 'a.js', before)).toBe(
    `import fs from 'node:fs/promises';\nexport { join } from "node:path";\nconst os = require('node:os'), a = require('./os'), b = use('os');\nimport('node:zlib');\n`,
  );
});
