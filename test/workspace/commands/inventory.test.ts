import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compareTests } from '../../../src/workspace/commands/inventory/compare.ts';
import { readInventory } from '../../../src/workspace/commands/inventory/read.ts';

const read = (format, output) => readInventory({ output, stdout: output }, { format }).tests;
const cases = (...specs) =>
  specs
    .map((spec) => spec.split('|'))
    .map(([name, file, status]) => ({ name, status: status || 'passed', file: file || undefined }));
const compare = (before, after, mapped?) => compareTests(cases(...before), cases(...after), String, mapped);
const names = (tests) => tests.map(({ name }) => name);

const NODE_TAP = `TAP version 14
1..2
# Subtest: test/a.js
    # Subtest: adds
        ok 1 - should be equal
        ok 2 - too slow # SKIP
        1..2
    ok 1 - adds # time=5ms
    # Subtest: outer
        ok 1 - its own assertion
        # Subtest: issue \\#1
            not ok 1 - should be equal
            1..1
        not ok 2 - issue \\#1 # time=3ms
        1..2
    not ok 2 - outer # time=4ms
    ok 3 - later # SKIP
    1..3
not ok 1 - test/a.js # time=70ms
# Subtest: test/bare.js
    ok 1 - one
    ok 2 - two
    1..2
ok 2 - test/bare.js # time=9ms
# time=99ms
`;
const TAPE = `TAP version 13
# adds
ok 1 should be equal
ok 2 should be truthy
# outer
ok 3 its own assertion
# issue #1
not ok 4 should be equal
  ---
    operator: equal
  ...
# SKIP later

1..4
# tests 4
# pass  3
# fail  1
`;
const UNITTEST = `test_doc (tests.test_a.CacheTest.test_doc)
Says what it does. ... printed
FAIL
test_get (tests.test_a.CacheTest.test_get) ... ok
test_later (tests.test_a.CacheTest) ... skipped 'slow'
test_sub (tests.test_a.CacheTest.test_sub) ... 
  test_sub (tests.test_a.CacheTest.test_sub) (i=2) ... FAIL
tests.test_b (unittest.loader._FailedTest.tests.test_b) ... ERROR

FAIL: test_doc (tests.test_a.CacheTest.test_doc)
FAIL: test_sub (tests.test_a.CacheTest.test_sub) (i=2)
Ran 5 tests in 0.002s
`;
const PYTEST = `tests/test_a.py::TestCache::test_doc printed
FAILED
tests/test_a.py::TestCache::test_get PASSED          [ 50%]
[gw0] [ 75%] SKIPPED tests/test_a.py::TestCache::test_later 
tests/test_a.py::TestCache::test_sub PASSED          [100%]
=== short test summary info ===
SUBFAILED(i=2) tests/test_a.py::TestCache::test_sub - assert 2 == 1
`;

describe('reading', () => {
  test('an assertion of node-tap or tape is no test', () => {
    expect(read('tap', NODE_TAP)).toEqual(
      cases(
        'adds|test/a.js',
        'outer > issue #1|test/a.js|failed',
        'later|test/a.js|skipped',
        'test/bare.js|test/bare.js',
      ),
    );
    expect(read('tap', TAPE)).toEqual(cases('adds', 'outer', 'issue #1||failed', 'later||skipped'));
  });

  test.each([
    ['node-tap', NODE_TAP, ['bare']],
    ['tape', TAPE, []],
  ])('a move from %s to node:test loses only what is gone', (_, report, more) => {
    const after = cases('adds', 'outer > issue #1||failed', 'later||skipped', ...more);
    expect(compareTests(read('tap', report), after, String)).toMatchObject({ lost: [], gained: [], newlyFailing: [] });
    expect(names(compareTests(read('tap', report), after.slice(1), String).lost)).toEqual(['adds']);
  });

  test('a parent may come before its children, in braces', () => {
    const report = '1..1\nok 1 - a.test.js # time=2ms {\n    1..1\n    ok 1 - adds # time=1ms\n}\n';
    expect(read('tap', report)).toEqual(cases('adds|a.test.js'));
  });

  test.each([
    [
      'junit',
      (name) => `<?xml version="1.0"?>\n<testsuite name="p.T"><testcase name="${name}" classname="p.T"/></testsuite>`,
    ],
    [
      'jest-json',
      (title) =>
        JSON.stringify({
          testResults: [{ name: 'a.js', assertionResults: [{ ancestorTitles: ['p.T'], title, status: 'passed' }] }],
        }),
    ],
    ['tap', (name) => `TAP version 13\n    ok 1 - ${name}\n    1..1\nok 1 - p.T\n1..1\n`],
  ])('several %s reports may be joined', (format, report) => {
    expect(names(read(format, report('a') + report('b')))).toEqual(['p.T > a', 'p.T > b']);
  });

  test('joined TAP is read in the dialect of each report', () => {
    expect(read('tap', TAPE + NODE_TAP + TAPE)).toEqual([TAPE, NODE_TAP, TAPE].flatMap((text) => read('tap', text)));
  });

  test('go test -v and -json list the same tests', () => {
    const lines = [
      '=== RUN   TestA',
      '=== RUN   TestA/one',
      '--- FAIL: TestA (0.00s)',
      '    --- FAIL: TestA/one (0.00s)',
      '=== RUN   TestB',
      '--- SKIP: TestB (0.00s)',
      '=== RUN   TestExit',
      'FAIL\tm/a\t0.1s',
    ];
    const events = lines.map((line) => JSON.stringify({ Action: 'output', Package: 'm/a', Output: `${line}\n` }));
    const expected = cases('m/a > TestA > one||failed', 'm/a > TestB||skipped', 'm/a > TestExit||failed');
    for (const printed of [lines, events]) expect(read('lines', printed.join('\n'))).toEqual(expected);
  });

  test('cargo test lists tests by target', () => {
    const output = `     Running unittests src/lib.rs (target/debug/deps/m-12ab)
running 2 tests
test tests::panics - should panic ... FAILED
test tests::later ... ignored, slow
test result: FAILED. 0 passed; 1 failed; 1 ignored
running 1 test
   Doc-tests m
test src/a.rs - a::f (line 7) ... ok`;
    expect(read('lines', output)).toEqual(
      cases('tests > panics|src/lib.rs|failed', 'tests > later|src/lib.rs|skipped', 'doc > a > f|src/a.rs'),
    );
  });

  test('unittest -v pairs with pytest -v', () => {
    const [before, after] = [read('lines', UNITTEST), read('lines', PYTEST)];
    for (const tests of [before, after])
      expect(tests.map(({ status }) => status)).toEqual(['failed', 'passed', 'skipped', 'failed']);
    expect(compareTests(before, after, String)).toMatchObject({ lost: [], gained: [], renamed: { length: 4 } });
  });

  test('lines come from both streams, and never from a part of the list', () => {
    expect(readInventory({ output: UNITTEST, stdout: '' }, { format: 'lines' }).tests).toHaveLength(4);
    const partial = [
      '--- FAIL: TestA (0.00s)\nFAIL\tm\t0.1s',
      'FAILED a.py::test_a - no',
      `[9,000 bytes left out]\n${UNITTEST}`,
    ];
    for (const output of partial) expect(read('lines', output)).toBeUndefined();
  });
});

describe('renamed tests', () => {
  test.each([
    ['a class', 'FIFOCacheTest > test_get|a.py', 'TestFIFOCache > test_get|a.py'],
    ['a class, beyond recognition', 'Old > test_get|a.py', 'Fresh > test_get|a.py'],
    ['a method', 'ATest > testGetAll|a.py', 'ATest > test_get_all|a.py'],
    ['a file', 'test_get|a.py', 'test_get|b.py'],
    ['a module in a JUnit name', 'tests.test_a.ATest > test_get', 'tests.test_b.TestA > test_get'],
    ['a method to a function', 'ATest > test_get|a.py', 'test_get|a.py'],
    ['a class into the name', 'FIFOCacheTest > test_get|a.py', 'test_fifo_get|a.py'],
    ['a class into a parameter', 'FIFOCacheTest > test_get|a.py', 'test_get[FIFOCache]|all.py'],
    ['a flat name', 'sums adds', 'sums > adds'],
    ['a test into a suite', 'm > TestA', 'm > TestA > one'],
  ])('%s', (_, from, to) => {
    const renamed = [{ from: cases(from)[0], to: cases(to)[0] }];
    expect(compare([from], [to])).toMatchObject({ lost: [], gained: [], renamed });
  });

  test('each case of a parametrised test is judged', () => {
    expect(compare(['ATest > test_get|a.py'], ['test_get[1]|a.py', 'test_get[a > b]|a.py|failed'])).toMatchObject({
      lost: [],
      gained: [],
      renamed: { length: 2 },
      newlyFailing: [{ name: 'test_get[a > b]' }],
    });
  });

  test.each([
    ['a case', ['test_a[1]|a.py', 'test_a[2]|a.py'], ['test_a[2]|a.py', 'test_a[3]|a.py']],
    [
      'a test beside a new one',
      ['ATest > test_a|a.py', 'ATest > test_b|a.py'],
      ['TestA > test_b|a.py', 'TestA > test_c|a.py'],
    ],
    [
      'a test beside a namesake in a new class',
      ['ATest > test_a|a.py', 'ATest > test_b|a.py'],
      ['TestA > test_b|a.py', 'TestB > test_a|a.py'],
    ],
    [
      'a namesake in another file',
      ['test_a|a.py', 'test_b|a.py', 'test_a|b.py'],
      ['test_b|a.py', 'test_a|b.py', 'test_a|c.py'],
    ],
    [
      'a class that shares a mixin with a new one',
      ['ATest > test_a|a.py', 'BTest > test_a|a.py'],
      ['TestB > test_a|a.py', 'TestC > test_a|a.py'],
    ],
    ['a test named like a suite that grew', ['parse', 'parse > a'], ['parse > a', 'parse > b']],
    ['a sign', ['adds +1'], ['adds -1']],
  ])('the loss of %s stands out', (_, before, after) => {
    expect(compare(before, after).lost).toEqual(cases(before[0]));
  });

  test("the playbook's names come first, and an unchanged name still pairs", () => {
    const mapped = (name) => ({ a: 'b', b: 'c', kept: 'changed' })[name];
    const { lost, renamed } = compare(['a', 'b', 'kept'], ['b', 'c', 'kept'], mapped);
    expect(lost).toEqual([]);
    expect(renamed.map(({ from, to }) => from.name + to.name)).toEqual(['ab', 'bc']);
  });

  const styles = [
    (suite, method) => [`${suite}Test > ${method}`],
    (suite, method) => [`Test${suite} > ${method}`],
    (suite, method) => [`Test${suite} > ${method}[1]`, `Test${suite} > ${method}[2]`],
    (_, method) => [method],
    (_, method) => [`${method}[1]`, `${method}[2]`],
  ];

  test('whatever the style, exactly the removed tests are lost, and the added ones gained', () => {
    const methods = fc.uniqueArray(fc.constantFrom('test_get', 'test_set', 'test_pop', 'test_clear'), { minLength: 1 });
    const file = fc.record({
      methods,
      style: fc.constantFrom(...styles),
      moves: fc.boolean(),
      drops: fc.nat(7),
      adds: fc.boolean(),
    });
    const holds = (files) => {
      const [before, after, lost, gained] = [[], [], [], []];
      for (const [index, { methods, style, moves, drops, adds }] of files.entries()) {
        const [suite, path] = [`Cache${index}`, `${moves ? 'new' : 'old'}/test_${index}.py`];
        for (const [at, method] of methods.entries()) {
          before.push(`${suite}Test > ${method}|old/test_${index}.py`);
          if (at === drops) lost.push(`${suite}Test > ${method}`);
          else after.push(...style(suite, method).map((name) => `${name}|${path}`));
        }
        const added = adds ? style(suite, 'test_new') : [];
        gained.push(...added);
        after.push(...added.map((name) => `${name}|${path}`));
      }
      const renamed = (path) => (files[Number(/\d+/.exec(path))].moves ? path.replace('old', 'new') : path);
      const result = compareTests(cases(...before), cases(...after.reverse()), renamed);
      expect(names(result.lost)).toEqual(lost);
      expect(names(result.gained).sort()).toEqual(gained.sort());
    };
    fc.assert(fc.property(fc.array(file, { minLength: 1, maxLength: 6 }), holds), { seed: 7, numRuns: 300 });
  });

  test.each([
    ['renamed', (n) => `Test${n % 5000} > test_${Math.floor(n / 5000)}|${n % 500}.py`, 0],
    ['replaced by skipped ones', (n) => `other ${n}|a.py|skipped`, 50_000],
  ])('50,000 tests that are all %s are compared', (_, after, lost) => {
    const many = (spec) => Array.from({ length: 50_000 }, (_, n) => cases(spec(n))[0]);
    const before = many((n) => `_${n % 5000}Test > test_${Math.floor(n / 5000)}|${n % 500}.py`);
    expect(compareTests(before, many(after), String).lost).toHaveLength(lost);
  });
});
