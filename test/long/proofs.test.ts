import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { honestModel, playbookFile } from '../support/audit.ts';
import { edit, submit, together } from '../support/migration.ts';
import { call, hang, until, useMuster } from '../support/muster.ts';
import { commitAll, runGit, tempRepository, writeFiles } from '../support/repository.ts';
import { alertAt, sarifFile, scannerRun } from '../support/sarif.ts';

const setUp = useMuster();
const BRANCH = 'muster/mend-evil';
const flawed = (name) => `exports.${name} = (${name}Text) => eval(${name}Text);\n`;
const nameIn = ({ brief }) => /(?:<finding |Once at ).*?exports\.(\w+)/s.exec(brief)[1];
const pathIn = ({ brief }) => /<finding .*? at (\S+):\d/s.exec(brief)[1];
const patch = (path, name) => edit(path, `eval(${name}Text)`, `Number(${name}Text)`);
const holds = (path, name) => `assert.notEqual(require('../${path}').${name}('1+1'), 2)`;
const testOf = (name, body) =>
  call('write_file', {
    path: `test/${name}.test.js`,
    content: `const assert = require('node:assert');\nrequire('node:test')('${name}', (t) => { ${body} });\n`,
  });
const verdict = ({ findingIds: [id] }, more) =>
  call('submit_verdicts', { verdicts: [{ id, reason: 'I looked.', ...more }] });
const goodFix = (request) =>
  together(
    testOf(nameIn(request), holds(pathIn(request), nameIn(request))),
    patch(pathIn(request), nameIn(request)),
    submit,
  );

/** Audits the files, and gives what is needed to fix them. `fixer` and `verifier` then answer. */
async function audited(files, { fixer = goodFix, verifier = honestModel } = {}) {
  const repository = tempRepository({ 'test/old.test.js': "require('node:test')('old', () => {});\n", ...files });
  const audit = basename(repository);
  const tools = await setUp((request) => {
    if (request.role === 'migrator') return request.turn === 0 ? fixer(request) : submit;
    return request.system.includes('way around the patch') ? verifier(request) : honestModel(request);
  });
  const { findings } = (await tools.muster('audit', repository, '--playbook', playbookFile(), '--id', audit, '--json'))
    .json;
  const names = new Map(findings.map(({ id, evidence }) => [id, /exports\.(\w+)/.exec(evidence[0].quote)[1]]));
  const byName = ({ fixes }, key = 'outcome') =>
    Object.fromEntries(fixes.map((fix) => [names.get(fix.finding), fix[key]]));
  const fixers = () => tools.model.requests.filter(({ role, turn }) => role === 'migrator' && turn === 0).map(nameIn);
  const fix = (command = 'node --test') => ['migrate', '--from', audit, '--test', command, '--json'];
  return { ...tools, repository, findings, byName, fixers, fix };
}

test.each(['node --test', 'node --test {files}'])(
  'under `%s`, only a test that shows the flaw proves its fix',
  async (command) => {
    const bodies = {
      good: holds('good.js', 'good'),
      fails: 'assert.fail()',
      passes: 'assert.ok(true)',
      imports: "require('../guard.js')",
      writes: `const fs = require('node:fs'); const text = fs.readFileSync('writes.js'); fs.writeFileSync('writes.js', text); ${holds('writes.js', 'writes')}`,
      skips: `if (require('../skips.js').skips('1+1') !== 2) return t.skip(); assert.fail()`,
      breaks: holds('breaks.js', 'breaks'),
    };
    const names = [...Object.keys(bodies), 'untested', 'idle'];
    const { muster, byName, fix, repository } = await audited(
      {
        ...Object.fromEntries(names.map((name) => [`${name}.js`, flawed(name)])),
        'test/sums.test.js':
          "require('node:test')('sums', () => require('node:assert').equal(require('../breaks.js').breaks('2*2'), 4));\n",
      },
      {
        fixer(request) {
          const name = nameIn(request);
          const guard = name === 'imports' ? [call('write_file', { path: 'guard.js', content: '\n' })] : [];
          const own = bodies[name] ? [testOf(name, bodies[name])] : [];
          return name === 'idle' ? submit : together(...own, ...guard, patch(`${name}.js`, name), submit);
        },
      },
    );

    const { json } = await muster(...fix(command));
    const shown = await muster('show', 'last', 'a1');
    const approved = await muster('approve', 'last', 'a1');

    expect(byName(json)).toEqual({
      good: 'proven',
      fails: 'not_fixed',
      passes: 'fixed',
      imports: 'fixed',
      writes: 'fixed',
      skips: 'not_fixed',
      breaks: 'not_fixed',
      untested: 'fixed',
      idle: 'not_fixed',
    });
    expect(byName(json, 'reason')).toMatchObject({
      passes: expect.stringContaining('passes on the untouched source'),
      imports: expect.stringContaining('not by an assertion'),
      writes: expect.stringContaining('writes to the source'),
      skips: expect.stringContaining('skipped'),
      breaks: expect.stringContaining('sums'),
    });
    expect(shown.stdout.split('\n')[3]).toBe('9 findings: 1 proven, 4 fixed, 4 not fixed.');
    expect(approved.code).toBe(3);
    expect(runGit(repository, 'diff', '--name-only', 'main', BRANCH, 'test')).toBe('test/good.test.js');
  },
);

test('findings of one file get a commit each, a way around is closed or reported, and a kill repeats nothing', async () => {
  let isHanging = true;
  const { muster, start, byName, fixers, fix, repository, findings } = await audited(
    { 'a.js': flawed('one') + flawed('two') + flawed('open') },
    {
      fixer(request) {
        if (nameIn(request) === 'two' && isHanging) return hang(request);
        return request.brief.includes('A verifier objects') ? submit : goodFix(request);
      },
      verifier: (request) =>
        nameIn(request) === 'open'
          ? verdict(request, { verdict: 'refuted', evidence: [{ path: 'a.js', quote: 'Number(openText)' }] })
          : honestModel(request),
    },
  );

  const host = start(...fix());
  await until(() => fixers().includes('two'));
  await host.kill();
  isHanging = false;
  const { json } = await muster('resume', 'last', '--json');
  await muster('approve', 'last', 'a1');

  expect(byName(json)).toEqual({ one: 'proven', two: 'proven', open: 'not_fixed' });
  expect(byName(json, 'reason').open).toMatch(/way around.*a.js:3: Number\(openText\)/);
  expect(fixers()).toEqual(['one', 'two', 'two', 'open', 'open']);
  expect(runGit(repository, 'log', '--reverse', '--name-only', '--format=%s', `main..${BRANCH}`).split(/\n+/)).toEqual([
    `Fix ${findings[0].id}: ${findings[0].title}`,
    'a.js',
    'test/one.test.js',
    `Fix ${findings[1].id}: ${findings[1].title}`,
    'a.js',
    'test/two.test.js',
  ]);
  expect((await muster('replay', 'last')).code).toBe(0);
});

test("an earlier fix's test, which fails on the untouched source too, proves no later fix", async () => {
  const { muster, byName, fix } = await audited(
    { 'a.js': flawed('one') + flawed('idle') + flawed('added') + flawed('borrowed') },
    {
      fixer(request) {
        const name = nameIn(request);
        const tests = {
          idle: testOf(name, 'assert.ok(true)'),
          added: edit('test/one.test.js', '});', "});\nrequire('node:test')('more', () => {});"),
          borrowed: testOf(name, holds('a.js', 'one')),
        };
        return tests[name] ? together(tests[name], patch('a.js', name), submit) : goodFix(request);
      },
    },
  );

  expect(byName((await muster(...fix())).json)).toEqual({
    one: 'proven',
    idle: 'fixed',
    added: 'fixed',
    borrowed: 'fixed',
  });
});

test('a fix that undoes an earlier one, takes a test away or keeps tests from running is refused', async () => {
  const { muster, byName, fix } = await audited(
    { 'a.js': flawed('one') + flawed('undoes'), 'b.js': flawed('empties'), 'c.js': flawed('exits') },
    {
      fixer(request) {
        const write = (path, content) => call('write_file', { path, content });
        const own = {
          undoes: [write('a.js', flawed('one') + flawed('undoes').replace('eval', 'Number'))],
          empties: [patch('b.js', 'empties'), write('test/old.test.js', '\n')],
          exits: [
            write('c.js', 'process.exit(0);\n'),
            write(
              'test/c.test.js',
              "require('../c.js');\nfor (const n of 'ab') require('node:test')(n, () => require('node:assert').fail());\n",
            ),
          ],
        }[nameIn(request)];
        return own ? together(...own, submit) : goodFix(request);
      },
    },
  );

  const { json } = await muster(...fix());

  expect(byName(json)).toEqual({ one: 'proven', undoes: 'not_fixed', empties: 'not_fixed', exits: 'not_fixed' });
  expect(byName(json, 'reason')).toMatchObject({
    undoes: expect.stringContaining('brings back a line'),
    empties: expect.stringContaining('no longer has the tests old'),
    exits: expect.stringContaining('no longer run'),
  });
});

test('a finding whose line an earlier fix has replaced goes to a verifier', async () => {
  const repository = tempRepository({ 'a.js': flawed('one') });
  const { muster } = await setUp((request) => {
    if (request.role !== 'migrator') return honestModel(request);
    return request.brief.includes('has changed since the audit') ? submit : goodFix(request);
  });
  await muster(
    'audit',
    repository,
    '--alerts',
    sarifFile(scannerRun([alertAt('a.js', 1), alertAt('a.js', 1, { ruleId: 'B307' })])),
  );

  const { json } = await muster('migrate', '--from', 'last', '--test', 'node --test', '--json');

  expect(json.fixes).toMatchObject([
    { outcome: 'proven' },
    { outcome: 'fixed', reason: expect.stringContaining('an earlier fix') },
  ]);
});

test('a finding that has moved is found again, one that is gone is told, and revisions prove the rest anew', async () => {
  const { muster, byName, fixers, fix, repository } = await audited(
    { 'a.js': flawed('moved'), 'b.js': `\n\n${flawed('stays')}`, 'c.js': flawed('gone') },
    { fixer: (request) => (request.brief.includes('has changed since the audit') ? submit : goodFix(request)) },
  );
  runGit(repository, 'mv', 'a.js', 'z.js');
  runGit(repository, 'rm', 'c.js');
  commitAll(repository);

  const first = await muster(...fix());
  writeFiles(repository, { 'b.js': `// A note.\n\n\n${flawed('stays')}` });
  const tip = commitAll(repository);
  const rebased = await muster('revise', 'last', 'a1', '--rebase', '--json');
  const narrowed = await muster('revise', 'last', 'a2', '--except', 'z.js', '--json');
  await muster('approve', 'last', 'a3');

  expect(byName(first.json)).toEqual({ moved: 'proven', stays: 'proven', gone: 'not_fixed' });
  expect(byName(rebased.json)).toEqual(byName(first.json));
  expect(byName(narrowed.json, 'reason').moved).toBe('left out by the approver');
  expect(runGit(repository, 'diff', '--name-only', tip, BRANCH).split('\n')).toEqual(['b.js', 'test/stays.test.js']);
  expect(fixers().sort()).toEqual(['gone', 'moved', 'stays']);
});

test('--finding chooses, the pilot waits, and a note goes to the fix that it names', async () => {
  const { muster, byName, fixers, fix, findings } = await audited(
    { 'a.js': flawed('one'), 'b.js': flawed('two'), 'c.js': flawed('three') },
    {
      fixer: (request) =>
        request.brief.includes('Explain b.js') ? together(edit('b.js', ';', '; // Safe.'), submit) : goodFix(request),
    },
  );

  const pilot = await muster(
    ...fix(),
    '--finding',
    findings[0].id,
    '--finding',
    findings[1].id.slice(0, 8),
    '--review-pilot',
  );
  await muster('approve', 'last', 'a1');
  const { json } = await muster('revise', 'last', 'a2', '--note', 'Explain b.js', '--json');

  expect(pilot.json.actions).toMatchObject([{ kind: 'continue_after_pilot' }]);
  expect(byName(json)).toEqual({ one: 'proven', two: 'proven' });
  expect(fixers()).toEqual(['one', 'two', 'two']);
  expect((await muster('show', 'last', 'a3', '--patch')).stdout).toContain('// Safe.');
});
