import { describe, expect, test } from 'vitest';
import { describeFailures, digestOf } from '../../../src/workspace/commands/output/digest.ts';
import { failuresIn, withoutKnown } from '../../../src/workspace/commands/output/known-failures.ts';
import { lacksDependencies } from '../../../src/workspace/commands/output/missing-dependencies.ts';
import { pathsNamedIn } from '../../../src/workspace/commands/output/named-paths.ts';
import { SAMPLES } from './samples.ts';
import { runnerOf } from './support.ts';

const listed = (failures) => failures.map(({ kind, title }) => `${kind} ${title}`);
const failing = (...titles) => titles.map((title) => ({ title, text: title, kind: 'test' }));
const newIn = (output, known) => withoutKnown(failuresIn(output), { failures: failuresIn(known) });

describe.each(Object.entries(SAMPLES))('%s', (_, [output, expected]) => {
  test('each failure is found once, and is the same when lines have moved', () => {
    expect(listed(failuresIn(output(1)))).toEqual(expected);
    expect(newIn(output(2), output(1))).toEqual([]);
  });

  test('the error is in the digest and in the description', () => {
    const digest = digestOf({ status: 'failed', exitCode: 1, output: output(1) });
    for (const text of [digest.text, describeFailures(failuresIn(output(1)))]) {
      expect(text).toContain('WHY');
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2900);
    }
  });

  test("it is found among the lines of pnpm's other packages", () => {
    const mixed = output(1)
      .split('\n')
      .flatMap((line) => [`libs/a test: ${line}`, 'libs/b test: Error: only logged']);
    const start = ['Scope: 2 of 3 workspace projects', 'libs/a test$ run', 'libs/b test$ run'];
    const end = [
      'libs/b test: Done',
      'libs/a test: Failed',
      'libs/a:',
      '\u2009ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL\u2009 a@1 test: `run`',
      'Exit status 1',
    ];
    expect(listed(failuresIn([...start, ...mixed, ...end].join('\n')))).toEqual(expected);
  });

  test('nothing hides behind it', () => {
    for (const more of ['Segmentation fault', '3 files need formatting', 'z.ts(1,1): error TS1005: no'])
      expect(newIn(`${output(1)}\n${more}\n`, output(1))).toMatchObject([{ text: expect.stringContaining(more) }]);
    expect(failuresIn(`${output(1)}\n[1,024 bytes left out]\n`)).toBeUndefined();
  });
});

test.each(['tap', 'spec'])('node:test in %s tells tests, hooks, files and late errors apart', async (reporter) => {
  const start = "const { describe, it, before } = require('node:test'); const no = () => { throw Error('WHY') };";
  const { run } = await runnerOf({
    'a.test.js': `${start}
      describe('sums', () => { describe('inner', () => it('waits (5 ms)', no)); });
      describe('hooked', () => { before(no); it('never', () => {}); });
      it('unfinished', { todo: true }, no);`,
    'a2.test.js': `${start} it('logs', () => console.log('Error: only logged'));`,
    'b.test.js': "require('./gone');",
    'c.test.js': `${start} it('known', no); it('late', () => { setTimeout(no, 50); });`,
  });
  const failures = failuresIn((await run(`node --test --test-reporter=${reporter}`)).output);
  expect(listed(failures)).toEqual([
    'test a.test.js > sums > inner > waits (5 ms)',
    'test a.test.js > hooked > never',
    'load b.test.js',
    'test c.test.js > known',
    expect.stringMatching(/^diagnostic Other output: .*"late"/),
  ]);
  expect(failures.map(({ text }) => /WHY|gone/.exec(text)?.[0])).toEqual(['WHY', 'WHY', 'gone', 'WHY', 'WHY']);
});

test.each([
  ['an unknown tool', 'make: *** [test] Error 1'],
  ['a run without its totals', SAMPLES.Jest[0](1).split('Test Suites')[0]],
  ['TAP without its plan', 'TAP version 13\nnot ok 1 - known'],
  ['a count that is too high', SAMPLES.pytest[0](1).replace('1 failed', '2 failed')],
  ['a run that stopped at a failure', `${SAMPLES.pytest[0](1)}\n!!!!! stopping after 1 failures !!!!!`],
  ['a compiler that gave up', 'a.go:1:1: undefined: x\na.go:2:1: too many errors'],
])('%s gives no list', (_, output) => {
  expect(failuresIn(output)).toBeUndefined();
});

test('a Go package that crashes after a known failure has another', () => {
  const ending = (middle) => `--- FAIL: TestA (0.00s)\n${middle}FAIL\tm\t0.1s\n`;
  for (const crash of ['', 'panic: nil map\n\tm/a.go:3 +0x25\n'])
    expect(newIn(ending(crash), ending('FAIL\n'))).toMatchObject([{ kind: 'load' }]);
});

describe('withoutKnown', () => {
  const tests = [
    { name: 'sums > breaks', file: 'a.js', status: 'failed' },
    { name: 'sums > breaks', file: 'b.js', status: 'passed' },
    { name: 'tests.test_a.FIFOTest > test_get', status: 'failed' },
    { name: 'tests.test_a.LRUTest > test_get', status: 'passed' },
    { name: 'tests.test_a.LRUTest > test_pop', status: 'failed' },
  ];
  const renamed = (path) => ({ 'a.js': 'a.test.js', 'b.js': 'b.test.js', 'old one.ts': 'new.ts' })[path] ?? path;

  test.each([
    ['a.test.js > sums > breaks', true],
    ['b.test.js > sums > breaks', false],
    ['sums > breaks', false],
    ['a.test.js > other > breaks', false],
    ['tests/test_a.py > TestFIFO > test_get', true],
    ['tests/test_a.py > TestFIFO > test_get[1]', true],
    ['tests/test_moved.py > TestFIFO > test_get', true],
    ['tests/test_a.py > TestLRU > test_get', false],
    ['tests/test_a.py > test_get', false],
    ['tests/test_a.py > test_pop', true],
  ])('by the list of tests, %s is excused: %s', (title, isExcused) => {
    expect(withoutKnown(failing(title), { failures: [], tests }, renamed)).toHaveLength(isExcused ? 0 : 1);
  });

  test('a test that is in both the output and the list excuses one failure', () => {
    const twice = failing('a.test.js > sums > breaks', 'a.test.js > sums > breaks');
    expect(withoutKnown(twice, { failures: failing('a.js > sums > breaks'), tests }, renamed)).toHaveLength(1);
  });

  test('without a list, only the spelling of a class may differ', () => {
    const known = { failures: failing('a.py > ATest > test_a', 'a.py > test_b[1]', 'a.js > waits 5s', 'm/a > TestA') };
    const others = failing('a.py > test_a', 'a.py > test_b[2]', 'b.js > waits 5s', 'a.js > waits 9s', 'm/b > TestA');
    expect(withoutKnown([...others, ...failing('a.py > TestA > test_a')], known)).toEqual(others);
  });

  test('diagnostics follow their files, and are counted', () => {
    const errors = (...places) => failuresIn(places.map((place) => `${place}: error TS1: no`).join('\n'));
    const later = errors('other.ts(1,1)', 'new.ts(5,1)', 'new.ts(9,1)');
    expect(withoutKnown(later, { failures: errors('old one.ts(1,1)') }, renamed)).toEqual([later[0], later[2]]);
  });
});

describe('pathsNamedIn', () => {
  const paths = [
    'a.js',
    'src/a.js',
    'my tests/b a.js',
    'app/[id].ts',
    'pkg/x_test.go',
    'p/src/i.ts',
    'q/src/i.ts',
    'bin/run',
  ];

  test.each([
    ['at f (./src/a.js:1:2)', ['src/a.js']],
    ['see a.js.', ['a.js']],
    ['FAIL my tests/b a.js', ['my tests/b a.js']],
    ['at my%20tests/b%20a.js:3:1', ['my tests/b a.js']],
    ['app/[id].ts(1,2): error', ['app/[id].ts']],
    ['FAILED src/a.js::name', ['src/a.js']],
    ['    x_test.go:5: no', ['pkg/x_test.go']],
    ['../q/src/i.ts:1', ['q/src/i.ts']],
    ['src/i.ts, node_modules/x/a.js, a.json, data.js, run', []],
  ])('%s', (text, expected) => {
    expect(pathsNamedIn(text, paths)).toEqual(expected);
  });

  test('100,000 namesakes', () => {
    const many = Array.from({ length: 100_000 }, (_, n) => `packages/p${n}/index.js`);
    expect(pathsNamedIn('at p7/index.js:1\nat index.js:2\n'.repeat(5000), many)).toEqual(['packages/p7/index.js']);
  });
});

test('a missing program or package is told from a failing test and a missing file', () => {
  const lacking = [
    'sh: 1: jest: not found',
    '/bin/sh: 1: eval: node_modules/.bin/jest: not found',
    "Error: Cannot find module 'chart.js'\nRequire stack:",
    "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from a.js",
    'npm error code ENOTCACHED',
    'error Command "jest" not found.',
    ' ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL  Command "jest" not found',
    '/usr/bin/python: No module named pytest',
    'error: Failed to spawn: `pytest`',
    '# x.org/m/d\nd/d.go:2:8: no required module provides package x.org/other; to add it:',
    '[ERROR] Failed to execute goal on project m: Could not resolve dependencies for project p:m:jar:1',
    'error: no matching package named `serde` found',
  ];
  const others = [
    'sh: 1: ./test.sh: not found',
    "Error: Cannot find module './gone'\nRequire stack:",
    "Error: Cannot find module 'gone.js'",
    "Error [ERR_MODULE_NOT_FOUND]: Cannot find module 'util/gone' imported from a.js",
    "ModuleNotFoundError: No module named 'app.gone'",
    "E   ModuleNotFoundError: No module named 'yaml'\n1 failed, 3 passed in 0.1s",
    '# x.org/m/d\nd/d.go:2:8: no required module provides package x.org/m/gone; to add it:',
    'Error: user: not found',
    ...Object.values(SAMPLES).map(([output]) => output(1)),
  ];
  expect([...lacking, ...others].filter(lacksDependencies)).toEqual(lacking);
});

test('very long lines are read to their end', () => {
  const lines = [' ', 'a/', '_ ', '1 a, ', '(', '|'].map((unit) => `ok 1 ${unit.repeat(50_000)}x`);
  const output = `${lines.join('\n')}\n${SAMPLES.pytest[0](1)}`;
  failuresIn(output);
  expect([lacksDependencies(output), pathsNamedIn(output, ['tests/test_b.py'])]).toEqual([false, ['tests/test_b.py']]);
});
