import { expect, test } from 'vitest';
import { installsTheSame } from '../../../src/workspace/editing/package-json.ts';
import { draftOf } from './support.ts';

test.each([
  ['package.json', '{ "main": "b.js", "type": "module", "dependencies": { "a": "1" } }', true],
  ['package.json', '{ "main": "a.js", "dependencies": { "a": "2" } }', false],
  ['package.json', '{ "main": "a.js", "dependencies": { "a": "1" }, "scripts": { "prepare": "x" } }', false],
  ['package.json', '{ "main": ', false],
  ['sub/package.json', '{ "type": "module" }', true],
  ['sub/package.json', '{ "name": "sub" }', false],
  ['go.mod', 'module a', false],
])('%s as %s installs the same: %s', async (path, text, expected) => {
  const { draft, applied } = await draftOf({ 'package.json': '{ "main": "a.js", "dependencies": { "a": "1" } }\n' });

  expect(await installsTheSame(draft, await applied(draft.write(path, `${text}\n`)))).toBe(expected);
});
