import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Draft } from '../../../src/workspace/editing/draft.ts';
import { prefilterOf } from '../../../src/workspace/search/prefilter.ts';
import { SearchTimeout, searchPacked, searchSource } from '../../../src/workspace/search/search.ts';
import { tempFolder, writeFiles } from '../../support/repository.ts';
import { snapshotOf } from '../support.ts';

/** Enough that ripgrep is used, in several parts. */
const BULK = Object.fromEntries(
  Array.from({ length: 40 }, (_, n) => [`m/${n}.txt`, `line of file ${n}\n`.repeat(1000)]),
);
const SIZES = [
  ['a few files', {}],
  ['many', BULK],
];

function search(source, pattern, limit = 10, files = source.files) {
  return searchSource(source, { pattern, files: files.filter(({ unreadable }) => !unreadable), limit });
}

async function sourceOf(files) {
  return (await snapshotOf(tempFolder(files))).snapshot;
}

test.each(SIZES)('matches in %s come in path order, up to the limit', async (_, more) => {
  const files = { 'z.js': 'x\nx\n', 'a.js': 'y\r\nx\r\n', 'b.js': '', 'c.bin': 'x\0\0\0\x01\x01', ...more };

  expect(await search(await sourceOf(files), /^x$/, 2)).toEqual([
    { path: 'a.js', line: 2, text: 'x' },
    { path: 'z.js', line: 1, text: 'x' },
  ]);
});

test.each(SIZES)('a secret among %s cannot be found by its value', async (_, more) => {
  const source = await sourceOf({ '.env': 'API_KEY=hunter2\n', ...more });

  expect(await search(source, /hunter/)).toEqual([]);
  expect(await search(source, /=MASKED_7_/)).toMatchObject([{ path: '.env' }]);
});

test('a long line is cut around the match, on whole characters', async () => {
  const source = await sourceOf({ 'a.txt': `${'😀'.repeat(3000)} needle${'😀'.repeat(3000)}` });
  const [{ text }] = await search(source, /needle/);

  expect(text).toMatch(/^….{50,150}needle.{50,200}…$/u);
  expect(text.isWellFormed()).toBe(true);
});

test.each(SIZES)('a catastrophic pattern is stopped in %s', async (_, more) => {
  const source = await sourceOf({ 'a.txt': `${'a'.repeat(60)}!`, ...more });

  await expect(search(source, /^(a+)+(?=$)/)).rejects.toThrow(SearchTimeout);
});

test('only the files that are asked for are searched, as they stand after edits', async () => {
  const { storage, snapshot } = await snapshotOf(
    tempFolder({ ...BULK, 'm/1a': 'needle\n', 'm/2a': 'needle\n', 'm/3a': 'needle\n' }),
  );
  let draft = await Draft.of(storage.store, snapshot, {});
  for (const [path, text] of [
    ['m/1a', 'gone\n'],
    ['a', 'needle\n'],
    ['z', '\nneedle\n'],
  ])
    draft = await Draft.of(storage.store, snapshot, (await draft.write(path, text)).changes);

  const found = await search(
    draft,
    /needle/,
    10,
    draft.files.filter(({ path }) => path !== 'm/3a'),
  );

  expect(found.map(({ path, line }) => `${path}:${line}`)).toEqual(['a:1', 'm/2a:1', 'z:2']);
});

test('an edit adds one part to the cache, and a cache that is damaged or deleted loses no match', async () => {
  const folder = tempFolder({ ...BULK, 'm/5a': 'needle\n' });
  const { storage, snapshot } = await snapshotOf(folder);
  const cache = join(storage.home, 'texts');
  await search(snapshot, /needle/);
  const parts = readdirSync(cache);
  expect(parts.length).toBeGreaterThan(2);
  for (const name of parts)
    writeFileSync(join(cache, name), readFileSync(join(cache, name), 'utf8').replace('needle', 'noodle'));

  writeFiles(folder, { a: 'first\n' });
  const { snapshot: next } = await snapshotOf(folder, {}, storage);
  expect(await search(next, /needle/)).toHaveLength(1);
  expect(readdirSync(cache)).toHaveLength(parts.length + 1);

  rmSync(cache, { recursive: true });
  expect(await search(next, /needle/)).toHaveLength(1);
});

test('a pattern that is too large for ripgrep still finds its lines', async () => {
  const source = await sourceOf({ ...BULK, 'm/5a': 'needle\n' });

  expect(await search(source, /^n(((e?){60}){60}){60}dle(((.?){60}){60}){60}$/)).toHaveLength(1);
});

test('ripgrep passes over no line that JavaScript matches', async () => {
  const letters = fc.constantFrom(...'aAbk_1 .\\-\r\téÉß日😀\u00a0\u212a\u2028');
  const lines = fc.sample(fc.string({ unit: letters, maxLength: 6, size: 'max' }), { seed: 1, numRuns: 3000 });
  const source = await sourceOf({ 'a.txt': `${lines.join('\n')}\n` });
  const { selections } = source.packed.select(source.files);
  const atom = fc.constantFrom(
    ...['a', 'B', 'k', 'é', '日', '😀', '\\u212a', '\\.', '-', '{', ']', '\\1', '\\n', '\\r', '\\cI', '\\_'],
    ...['.', '\\w', '\\W', '\\s', '\\S', '\\d', '[a-z]', '[^a]', '[é-ü]', '[😀]', '[\\w-]', '[\\s_]', '[]', '[^]'],
  );
  const { pattern } = fc.letrec((tie) => ({
    group: fc
      .tuple(fc.constantFrom('(', '(?:', '(?=', '(?!'), tie('pattern'))
      .map(([opening, inner]) => `${opening}${inner})`),
    term: fc.oneof(
      { maxDepth: 2 },
      fc.tuple(atom, fc.constantFrom('', '', '', '*', '+?', '{2}', '{0,70}')).map((parts) => parts.join('')),
      fc.constantFrom('^', '$', '\\b', '\\B', '|', '(?<=a)', '(?<!\\w)'),
      tie('group'),
    ),
    pattern: fc.array(tie('term'), { minLength: 1, maxLength: 4 }).map((terms) => terms.join('')),
  }));

  await fc.assert(
    fc.asyncProperty(pattern, fc.constantFrom('', 'i'), async (text, flags) => {
      const query = { pattern: new RegExp(text, flags), limit: Infinity };
      const expected = await search({ ...source, packed: undefined }, query.pattern, Infinity);
      const found = await searchPacked(source.packed, selections, query, prefilterOf(query.pattern));
      expect(found.map(({ line }) => line).join()).toBe(expected.map(({ line }) => line).join());
    }),
    { seed: 1, numRuns: 150 },
  );
});
