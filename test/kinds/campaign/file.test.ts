import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCampaignFile } from '../../../src/kinds/campaign/file.ts';
import { withoutCredentials } from '../../../src/workspace/git/address.ts';
import { tempFolder } from '../../support/repository.ts';

const HEAD = 'kind: campaign\nname: all\nplaybook: security\nrepositories:\n';

function read(entries, encode = (text) => text) {
  const text = HEAD + entries.map((entry) => `  - ${entry}\n`).join('');
  return readCampaignFile(join(tempFolder({ 'c.yaml': encode(text) }), 'c.yaml'), async () => []);
}

test('repositories are named by their ends, and come after those that they wait for', async () => {
  const { repositories } = await read([
    '{ url: "https://git.example.com/shop/api.git", ref: main, after: billing }',
    '../billing/',
    'git@git.example.com:shop/web.git',
    'ssh://git@git.example.com:2222/blog/web',
    '{ path: ../My App, after: [api] }',
  ]);
  expect(repositories.map(({ name }) => name)).toEqual(['billing', 'api', 'shop-web', 'blog-web', 'My-App']);
});

test('a file as Windows saves it reads the same', async () => {
  const saved = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const { repositories } = await read(['https://git.example.com/shop/api.git'], saved);
  expect(repositories).toMatchObject([{ name: 'api', url: 'https://git.example.com/shop/api.git' }]);
});

test.each([
  ['a typo', '{ url: "https://h.example/a/b", aftr: [a] }', 'Did you mean "after"'],
  ['an unknown name', '{ path: b, after: [frist] }', 'Did you mean "first"'],
  ['the same address in another form', 'git@h.example:team/first.git', 'the same repository'],
  ['the same name', '{ path: b, name: FIRST }', 'another repository is called'],
  ['a cycle of one', '{ path: b, after: [b] }', 'b after b'],
  ['an option', '--upload-pack=touch x', 'option'],
  ['an option as a host', '"ssh://-oProxyCommand=x/a"', 'option'],
  ['an option after a user', '"git@-oProxyCommand=x:a"', 'option'],
  ['a command', '"ext::sh -c id"', 'command'],
  ['a substitution', '"https://h.example/$(id)"', 'command'],
  ['another scheme', 'ftp://h.example/a.git', 'starts with one of'],
  ['a token in a query', 'https://h.example/a.git?token=hunter2', '"?"'],
  ['a password with a slash', '"https://bob:hunter2/x@h.example/a.git"', '%2F'],
  ['a password with no scheme', '"bob:hunter2@h.example/a.git"', 'https://'],
  ['a lost colon', 'https//bob:hunter2@h.example/a.git', 'https://'],
  ['a lost slash', 'https:/hunter2@h.example/a.git', 'https://'],
  ['a lost letter and colon', 'htps//hunter2@h.example/a.git', 'https://'],
  ['a mistyped address as a path', '{ path: "https//bob:hunter2@h.example/a" }', '"url"'],
  ['an address as a key', '{ "https://bob:hunter2@h.example/a.git": { ref: main } }', 'either'],
  ['an empty entry', '', 'either'],
  ['a glob', '../services/*', 'not expanded'],
  ['an option as a ref', '{ url: "https://h.example/a", ref: --force }', 'a branch, a tag or a commit'],
  ['a version as a number', '{ url: "https://h.example/a", ref: 1.10 }', 'quotes'],
  ['neither a path nor an address', '{ name: a }', 'either'],
])('%s is refused with its line', async (_, entry, cause) => {
  const { message } = await read(['{ url: "https://bob:hunter2@h.example/team/first", name: first }', entry]).catch(
    (error) => error,
  );
  expect(message).toContain('c.yaml:6: ');
  expect(message).toContain(cause);
  expect(message).not.toContain('hunter2');
});

test('a cycle is named whole, without what only waits for it', async () => {
  const entries = ['{ path: z, after: a }', '{ path: a, after: b }', '{ path: b, after: c }', '{ path: c, after: a }'];
  await expect(read(entries)).rejects.toThrow(/c\.yaml:6: .*cycle: a after b after c after a\./);
});

test('1,000 repositories are taken, and one more is refused', async () => {
  const entries = Array.from({ length: 1001 }, (_, n) => `https://h.example/team/r${n}`);
  expect((await read(entries.slice(1))).repositories).toHaveLength(1000);
  await expect(read(entries)).rejects.toThrow(/c\.yaml:4: .*more than 1,000/);
});

test.each([
  ['https://bob:p@ss@h.example/a.git', 'https://h.example/a.git'],
  ["unable to access 'https://token@h.example/a.git/'", "unable to access 'https://h.example/a.git/'"],
  ['ssh://git:secret@h.example/a', 'ssh://git@h.example/a'],
  ['git@h.example:a/b.git', 'git@h.example:a/b.git'],
])('%s is shown as %s', (given, shown) => {
  expect(withoutCredentials(given)).toBe(shown);
});
