import { expect, test } from 'vitest';
import { SearchTimeout, searchSource } from '../../../src/workspace/rules/search.ts';
import { tempFolder } from '../../support/repository.ts';
import { snapshotOf } from '../support.ts';

async function search(files, pattern, limit = 10) {
  const { snapshot, paths } = await snapshotOf(tempFolder(files));
  return searchSource(snapshot, { pattern, paths: paths.toReversed(), limit });
}

test('matches come in path order up to the limit, and all are counted', async () => {
  expect(await search({ 'b.js': 'x\nx\n', 'a.js': 'y\r\nx\r\n', 'c.bin': 'x\0\0\0\x01\x01' }, /^x$/g, 2)).toEqual({
    matches: [
      { path: 'a.js', line: 2, text: 'x' },
      { path: 'b.js', line: 1, text: 'x' },
    ],
    total: 3,
  });
});

test('a secret cannot be found by its value', async () => {
  const files = { '.env': 'API_KEY=hunter2\n' };
  expect((await search(files, /hunter/)).total).toBe(0);
  expect((await search(files, /API_KEY/)).matches[0].text).toMatch(/^API_KEY=MASKED_7_/);
});

test('a long line is cut around the match, on whole characters', async () => {
  const { matches } = await search({ 'a.txt': `${'😀'.repeat(3000)} needle${'😀'.repeat(3000)}` }, /needle/);
  expect(matches[0].text).toMatch(/^….{50,150}needle.{50,200}…$/u);
  expect(matches[0].text.isWellFormed()).toBe(true);
});

test('a catastrophic pattern is stopped', async () => {
  await expect(search({ 'a.txt': `${'a'.repeat(60)}!` }, /^(a+)+$/)).rejects.toThrow(SearchTimeout);
});
