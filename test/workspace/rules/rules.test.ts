import { expect, test } from 'vitest';
import { Check } from '../../../src/contracts/playbook.ts';
import { astGrep } from '../../../src/workspace/rules/ast-grep.ts';
import { runRules } from '../../../src/workspace/rules/rules.ts';
import { tempFolder } from '../../support/repository.ts';
import { snapshotOf } from '../support.ts';

async function run(files, rules, { check = {}, signal = undefined } = {}) {
  const { snapshot, paths } = await snapshotOf(tempFolder(files));
  const checks = [Check.parse({ id: 'c', severity: 'high', description: 'Bad.', rules, ...check })];
  const result = await runRules(snapshot, checks, paths, { signal });
  return { ...result, places: result.matches.map((match) => `${match.path}:${match.startLine}-${match.endLine}`) };
}

test("matches are ordered, with the check's severity and description unless the rule has its own", async () => {
  const { matches, failures } = await run({ 'b.js': 'é;\r\neval(\r\n  x)\r\n', 'a.html': '\n\n{{ x|safe }}\n' }, [
    { language: 'js', pattern: 'eval($A)' },
    { id: 'safe', regex: '(?i)^\\s*.*\\|SAFE', message: 'Unescaped.', severity: 'low' },
  ]);
  expect(failures).toEqual([]);
  expect(matches).toEqual([
    { check: 'c', rule: 'safe', severity: 'low', message: 'Unescaped.', path: 'a.html', startLine: 3, endLine: 3 },
    { check: 'c', rule: 'c-1', severity: 'high', message: 'Bad.', path: 'b.js', startLine: 2, endLine: 3 },
  ]);
});

test('nothing in the target switches a rule off', async () => {
  const files = { '.ignore': '*\n', 'sgconfig.yml': '{', '.hidden/-a.js': '// ast-grep-ignore\neval(x)\n' };
  expect((await run(files, [{ language: 'javascript', pattern: 'eval($A)' }])).places).toEqual(['.hidden/-a.js:2-2']);
});

test('a rule keeps to its files and language; TypeScript takes in TSX and scripts in components', async () => {
  const files = {
    'a.ts': 'f(1)',
    'b.tsx': 'f(<a/>)',
    'c.vue': '<p/>\n<script lang="ts">\nf(1)\n</script>',
    'd.py': 'f(1)',
    'test/e.ts': 'f(1)',
  };
  const { places } = await run(files, [{ language: 'TypeScript', pattern: 'f($A)', exclude: 'test' }]);
  expect(places).toEqual(['a.ts:1-1', 'b.tsx:1-1', 'c.vue:3-3']);
});

test('without a language, a rule runs wherever it is valid code', async () => {
  const files = { 'a.js': 'new Foo(f(1))', 'b.py': 'f(1)', 'c.md': 'f(1)' };
  expect(await run(files, [{ pattern: 'f($A)' }, { rule: { kind: 'new_expression' } }])).toMatchObject({
    places: ['a.js:1-1', 'a.js:1-1', 'b.py:1-1'],
    failures: [],
  });
  expect((await run({ 'a.sql': 'f(1)' }, [{ pattern: 'f($A)' }])).failures[0].reason).toMatch(/parses none/);
});

test('rules that cannot run are failures, and the others still run', async () => {
  const { places, failures } = await run({ 'a.js': 'f(1)', 'slow.txt': `${'a'.repeat(60)}!`, 'z.txt': 'aa' }, [
    { id: 'kind', language: 'js', rule: { kind: 'no_such_kind' } },
    { id: 'broken', regex: '(' },
    { id: 'slow', regex: '^(a+)+$' },
    { language: 'js', pattern: 'f($A)' },
  ]);
  expect(places).toEqual(['a.js:1-1', 'z.txt:1-1']);
  expect(failures).toMatchObject([{ rule: 'kind' }, { rule: 'broken' }, { rule: 'slow', path: 'slow.txt' }]);
});

test('matches past the limit are counted in a failure', async () => {
  const { matches, failures } = await run({ 'a.txt': 'x x\n'.repeat(5010) }, [{ regex: 'x' }]);
  expect(matches.at(-1)).toMatchObject({ startLine: 5000 });
  expect(failures[0].reason).toMatch(/^10 matches after the first 5000/);
});

test('a check for CWE 798 gets the secrets, a key as one match, and other rules see the real text', async () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${`${'Ab1+'.repeat(16)}\n`.repeat(3)}-----END PRIVATE KEY-----\n`;
  const files = { 'a.js': 'password = "hunter2"', 'k.pem': key, 't.txt': `${'ghp'}_${'Ab1'.repeat(12)}` };
  const all = await run(files, [{ regex: 'hunter2' }], { check: { cwe: 798 } });
  expect(all.places).toEqual(['a.js:1-1', 'a.js:1-1', 'k.pem:2-4', 't.txt:1-1']);
  expect(all.matches).toContainEqual(expect.objectContaining({ rule: 'secrets', message: 'Hard-coded password' }));
  expect((await run(files, [{ secrets: 'tokens' }])).places).toEqual(['t.txt:1-1']);
});

test('cancellation rejects', async () => {
  await expect(run({ 'a.js': 'f(1)' }, [{ pattern: 'f($A)' }], { signal: AbortSignal.abort() })).rejects.toThrow(
    /abort/,
  );
});

test('a fix comes with its byte offsets', async () => {
  const query = { language: 'javascript', syntax: { pattern: 'old($A)', fix: 'log.info($A)' } };
  const [match] = await astGrep([query], [{ path: 'a.js', text: '"é";\r\nold("ast-grep-ignore");' }]);
  expect(match.fix).toEqual({ startByte: 7, endByte: 29, text: 'log.info("ast-grep-ignore")' });
});
