import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UsageError } from '../../src/contracts/errors.ts';
import { playbookForGoal } from '../../src/kinds/audit/playbook.ts';
import { kinds } from '../../src/kinds/index.ts';
import { timeoutMsOf } from '../../src/kinds/migration/playbook.ts';
import { loadPlaybook, playbookFile } from '../../src/launch/playbooks.ts';
import { tempFolder } from '../support/repository.ts';

const load = (content) => loadPlaybook({ kinds }, join(tempFolder({ 'p.yaml': content }), 'p.yaml'));

const AUDIT = `kind: audit
name: café
files: "**/*.js"
checks:
  - id: sql
    description: |
      Input reaches
      a query.
    cwe: CWE-89
    rules:
`;
const MIGRATION = 'kind: migration\nname: m\ngoal: Change it.\ntest: node --check {files}\n';
const withRule = (rule) => `${AUDIT}      - ${rule}\n`;

test('defaults are filled in, and the result parses again after JSON', async () => {
  const audit = await load(AUDIT);
  expect(audit).toEqual({
    kind: 'audit',
    name: 'café',
    files: ['**/*.js'],
    exclude: [],
    context: [],
    checks: [
      { id: 'sql', severity: 'medium', description: 'Input reaches\na query.', cwe: 89, scope: 'file', rules: [] },
    ],
  });
  const migration = await load(`${MIGRATION}prepare: { files: [], goal: "", run: "" }
rewrites: [{ pattern: oldLog($A), fix: log($A) }]
rename: { from: .js, to: .mjs }
inventory: { baseline: { format: jest-json }, finalTest: { format: tap } }
timeout: 1h30m
env: { CI: 1 }`);
  expect(migration).toMatchObject({ done: { absent: [], present: [] }, env: { CI: '1' }, rename: [{ to: '.mjs' }] });
  expect(timeoutMsOf(migration, 'test')).toBe(5_400_000);
  for (const playbook of [audit, migration, playbookForGoal('Find races.')]) {
    expect(playbookFile({ kinds }).parse(JSON.parse(JSON.stringify(playbook)))).toEqual(playbook);
  }
});

test.each([
  ['a BOM', `\uFEFF${AUDIT}`],
  ['CRLF', AUDIT.replaceAll('\n', '\r\n')],
  ['UTF-16', Buffer.from(`\uFEFF${AUDIT.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['no-break spaces', AUDIT.replace(/^ +|(?<=^\w+:) /gm, (spaces) => '\u00a0'.repeat(spaces.length))],
  ['a Markdown fence', `\`\`\`yaml\n${AUDIT}\`\`\`\n`],
  ['Latin-1', Buffer.from(AUDIT, 'latin1')],
])('a playbook with %s reads like a clean one', async (_, content) => {
  expect(await load(content)).toEqual(await load(AUDIT));
});

const doubling = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');

test.each([
  [AUDIT.replace('cwe', 'severty'), /p\.yaml:9: checks\[0\]\.severty: unknown key\. Did you mean "severity"\?/],
  [`${AUDIT}    severity: hihg`, /:11: .*unknown value "hihg"\. Did you mean "high"\?/],
  [AUDIT.replace('audit', 'audti'), /:1: kind: .*Did you mean "audit"\?/],
  ['', /:1: kind: is missing\. Use one of: audit, migration/],
  ['- a', /the top level: expected object/],
  [`${AUDIT}  - id: other`, /:11: checks\[1\]\.description: is missing/],
  [`${AUDIT}  - { id: sql, description: x }`, /:11: .*used twice/],
  [`${AUDIT}baseUrl: http://example.com`, /:11: baseUrl: unknown key/],
  [`${AUDIT}models: { verfy: m }`, /:11: .*Did you mean "verify"\?/],
  [AUDIT.replace('  - id', '\t- id'), /:5: .*tabs/],
  [AUDIT.replace('"**/*.js"', '**/*.js'), /:3: .*needs quotes/],
  [AUDIT.replace('**/*.js', 'src/{a'), /:3: files\[0\]: The glob/],
  [`${AUDIT}name: again`, /:11: .*twice/],
  [withRule('patern: f()'), /:11: .*Did you mean "pattern"\?/],
  [withRule('{ regex: a, pattern: b }'), /:11: .*exactly one of/],
  [withRule('regex: "a\\("'), /:11: .*single quotes/],
  [withRule('regex: a('), /:11: .*Invalid regular expression/],
  [withRule('{ language: pyton, pattern: f() }'), /:11: .*Did you mean "python"\?/],
  [withRule('{ language: js, pattern: f($A }'), /:11: .*not valid for javascript: .*valid code/],
  [withRule('rule: { knd: x }'), /:11: .*unknown field `knd`/],
  [
    withRule('regex: a\n        examples:\n          match: [a]\n          skip: [b, ab]'),
    /:14: .*skip\[1\]: the rule matches/,
  ],
  [withRule('{ pattern: f(), examples: { match: g() } }'), /:11: .*does not match/],
  [`${MIGRATION}timeout: 300`, /:5: timeout: .*such as 90s/],
  [`${MIGRATION}done: { absent: ["("] }`, /:5: done\.absent\[0\]/],
  [`${MIGRATION}inventory: { baseline: { format: tap } }`, /:5: .*both "baseline" and "finalTest"/],
  [`a0: &a0 [x]\n${doubling}`, /alias/],
  ['a: &a [*a]', /nested more than 64/],
  ['['.repeat(20_000), /:1: /],
  ['#'.repeat(1_100_000), /limit of 1 MB/],
  [Buffer.from([1, 2, 3, 0, 0, 4]), /not text/],
])('bad playbook %# is refused with its place and cause', async (content, message) => {
  const error = await load(content).catch((caught) => caught);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
});

test('a wrong name, path or goal is refused', async () => {
  await expect(loadPlaybook({ kinds }, 'securty')).rejects.toThrow(/bugs, .*error-handling, .*security/);
  await expect(loadPlaybook({ kinds }, './missing.yaml')).rejects.toThrow(/does not exist/);
  await expect(loadPlaybook({ kinds }, tempFolder())).rejects.toThrow(/not a file/);
  expect(() => playbookForGoal(' ')).toThrow(UsageError);
});
