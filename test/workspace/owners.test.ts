import { expect, test } from 'vitest';
import { codeownersIn, ownersMatcher, readCodeowners } from '../../src/workspace/owners.ts';
import { tempFolder, tempRepository } from '../support/repository.ts';

const CLEAN = '* @all\n# José\n/api/ @org/api ann@example.com\n/my\\ docs/ @docs\n';

test.each([
  ['clean', CLEAN],
  ['with a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['with CR alone', CLEAN.replaceAll('\n', '\r')],
  ['with tabs and comments', CLEAN.replaceAll(' @', '\t@').replaceAll('\n', ' # why \n').trim()],
  ['with commas', CLEAN.replace(' ann', ', ann')],
])('CODEOWNERS %s gives the same owners', async (_, CODEOWNERS) => {
  const ownersOf = ownersMatcher(await codeownersIn(tempFolder({ CODEOWNERS }), expect.unreachable));

  expect(['a.js', 'api/a.js', 'my docs/a.md'].map(ownersOf)).toEqual([
    ['@all'],
    ['@org/api', 'ann@example.com'],
    ['@docs'],
  ]);
});

test("each of GitLab's sections adds its owners, except for what it excludes", () => {
  const lines = [
    '* @all',
    '!*.md',
    '[Back end][2] @api',
    '!/api/old/',
    '/api/',
    '^[Docs]@docs',
    '*.md',
    '[back END]',
    '*.sql @db',
  ];
  const ownersOf = ownersMatcher(lines.join('\n'));

  expect(ownersOf('api/a.md')).toEqual(['@all', '@api', '@docs']);
  expect(ownersOf('api/a.sql')).toEqual(['@all', '@db']);
  expect(ownersOf('api/old/a.sql')).toEqual(['@all']);
});

test.each([
  ['CODEOWNERS:2: this line marks a git conflict', '* @all\n<<<<<<< HEAD\n/a/ @x\n=======\n/a/ @y\n>>>>>>> topic\n'],
  // What `>>` in Windows PowerShell makes of a file in UTF-8.
  ['CODEOWNERS is not text', Buffer.concat([Buffer.from('* @all\n'), Buffer.from('/a/ @x\r\n', 'utf16le')])],
])('"%s" is refused in a commit, and told of in a folder', async (cause, CODEOWNERS) => {
  const folder = tempRepository({ CODEOWNERS });
  const told = [];

  await expect(readCodeowners(folder, 'HEAD')).rejects.toThrow(cause);
  expect(await codeownersIn(folder, (line) => told.push(line))).toBeUndefined();
  expect(told).toEqual([expect.stringContaining(cause)]);
});
