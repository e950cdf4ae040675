import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileAt, filesMatching } from '../../src/workspace/file-list.ts';
import { globMatcher } from '../../src/workspace/globs.ts';

const NAMES = ['a', 'a-b', 'a.js', 'ab', 'b', 'é'];
const pathOf = (parts) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength: 3 }).map((all) => all.join('/'));
const lists = fc
  .uniqueArray(pathOf(NAMES), { maxLength: 60, size: 'max' })
  .map((paths) => paths.sort().map((path) => ({ path })));
const globs = pathOf([...NAMES, '*', '**', '*.js', '{a,b}', 'a|b', '.', '', '!a']);

test('a lookup gives what going through the whole list would', () => {
  const property = fc.property(lists, pathOf(NAMES), globs, (files, path, glob) => {
    const matches = globMatcher([glob]);

    expect(fileAt(files, path)).toBe(files.find((file) => file.path === path));
    expect(filesMatching(files, glob)).toEqual(files.filter((file) => matches(file.path)));
  });
  fc.assert(property, { seed: 19, numRuns: 1000 });
});
