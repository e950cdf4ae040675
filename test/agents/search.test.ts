import { expect, test } from 'vitest';
import { search } from '../../src/agents/tools/search.ts';
import { tempFolder } from '../support/repository.ts';
import { snapshotOf } from '../workspace/support.ts';

async function searchIn(files) {
  const { snapshot: source } = await snapshotOf(tempFolder(files));
  return async (pattern) => (await search.run({ pattern }, { source, pageBytes: 24_000 })).output;
}

test('a Unicode class matches, also where ripgrep searches, and loose escapes still do', async () => {
  const find = await searchIn({ 'a.js': 'Été = "a-b";\n', 'long.js': 'pad();\n'.repeat(50_000) });

  for (const pattern of ['^\\p{Lu}', '(?i)^\\u{e9}t', '\\"a\\-b']) expect(await find(pattern)).toMatch(/^a\.js:1: Été/);
});

test('a match is shown wherever it stands in its line', async () => {
  const lines = Array.from({ length: 50 }, (_, n) => `${'a;'.repeat(5 * n)}needle;${'b;'.repeat(8)}`);
  const find = await searchIn({ 'a.js': lines.join('\n') });

  const shown = (await find('needle')).split('\n').filter((line) => line.startsWith('a.js:'));
  expect(shown.length).toBeGreaterThan(35);
  expect(shown.filter((line) => !line.includes('needle'))).toEqual([]);
});

test('"None." says if only the start of some line was searched', async () => {
  const find = await searchIn({ 'a.js': `${'a();\n'.repeat(5000)}${'b();'.repeat(6000)}needle();\n` });

  expect(await find('needle')).toMatch(/^None\.\n.*only the start was searched/);
});
