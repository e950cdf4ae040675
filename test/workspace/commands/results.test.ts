import { describe, expect, test } from 'vitest';
import { compareTests } from '../../../src/workspace/commands/inventory/compare.ts';
import { readInventory } from '../../../src/workspace/commands/inventory/read.ts';
import { digestOf } from '../../../src/workspace/commands/output/digest.ts';
import { ranNoTests } from '../../../src/workspace/commands/output/no-tests.ts';
import { runnerOf } from './support.ts';

const printed = (output, exitCode = 1) => ({ status: 'failed', exitCode, output, stdout: output, durationMs: 1 });
const suite = (expected) => `const { describe, it } = require('node:test');
describe('sums', () => {
  it('adds "a" # <b>', () => {});
  it.skip('later', () => {});
  describe('inner', () => it('breaks', () => {
    throw new Error('wanted ${expected}\\nok 7 - no test\\nin ' + require('node:fs').mkdtempSync('/tmp/x-') + ', pid ' + process.pid);
  }));
});
describe.skip('resting', () => it('sleeps', () => {}));`;

describe('node:test', () => {
  test.each(['tap', 'spec'])('the same failure has the same digest in %s, and another has not', async (reporter) => {
    const { run, draft } = await runnerOf({ 'a.test.js': suite(1) });
    const command = `node --test-reporter=${reporter} a.test.js`;
    const other = await draft.write('a.test.js', suite(2));
    const [first, second, third] = (await Promise.all([run(command), run(command), run(command, other)])).map(digestOf);
    expect(second).toEqual(first);
    expect(third.fingerprint).not.toBe(first.fingerprint);
    expect(first.text).toMatch(/^.*exit status 1.\n.* breaks\n[\s\S]*wanted 1[\s\S]*a\.test\.js:6/);
    expect(first.text).not.toMatch(/adds|node:internal/);
  });

  test.each(['tap', 'junit'])('%s lists the tests, but no file that stands in for one', async (format) => {
    const { run } = await runnerOf({ 'a.test.js': suite(1), 'empty.test.js': '' });
    const command = `node --test --test-reporter=${format} --test-reporter-destination=report`;
    expect(readInventory(await run(command, { collect: 'report' }), { format, file: 'report' }).tests).toMatchObject([
      { name: 'sums > adds "a" # <b>', status: 'passed' },
      { name: 'sums > later', status: 'skipped' },
      { name: 'sums > inner > breaks', status: 'failed' },
      { name: 'resting', status: 'skipped' },
    ]);
  });

  test('no files, or an emptied one, is no tests', async () => {
    const { run } = await runnerOf({
      'empty.js': '',
      'resting.js': "require('node:test').describe.skip('rests', () => {});",
      'one.js': "require('node:test')('works', () => {});",
    });
    const commands = [
      '--test',
      '--test empty.js',
      '--test --test-reporter=spec empty.js',
      '--test one.js',
      '--check one.js',
      '--test resting.js',
    ];
    const results = await Promise.all(commands.map((command) => run(`node ${command}`)));
    expect(results.map(ranNoTests)).toEqual([true, true, true, false, false, false]);
    expect(ranNoTests({ ...results[1], command: 'npm test' }), 'a test that is named after its fixture').toBe(false);
  });
});

test.each([
  ['Jest', (n) => `FAIL a.js (${n}.1 s)\n  ● sums › breaks\n\n    WHY ECONNREFUSED 127.0.0.1:4000${n}\n\nTime: ${n} s`],
  ['vitest', (n) => ` ❯ a.js (1 test | 1 failed) ${n}ms\n FAIL  a.js > breaks\nError: WHY\n   Start at  10:00:0${n}`],
  ['pytest', (n) => `____ breaks ____\nE  WHY <A at 0x7f000000000${n}>\n==== 1 failed in 0.${n}s ====`],
  ['Go', (n) => `=== RUN   breaks\n    a_test.go:5: WHY\n--- FAIL: breaks (0.0${n}s)\nFAIL\nFAIL\tpkg\t0.00${n}s`],
  ['tsc', () => 'breaks.ts(1,7): error TS2322: WHY'],
  [
    'anything else',
    (n) => `${'compiling\n'.repeat(900)}breaks: fatal WHY in /tmp/b${n}/x\n${'cleaning\n'.repeat(900)}`,
  ],
])('the digest of %s is steady and holds the cause', (_, output) => {
  const digest = digestOf(printed(output(1)));
  expect(digest.text).toMatch(/breaks[\s\S]*WHY/);
  expect(digestOf(printed(output(2)))).toEqual(digest);
  expect(digestOf(printed(output(1).replace('WHY', 'HOW'))).fingerprint).not.toBe(digest.fingerprint);
});

test('a digest of many failures stays short, says so, and still tells them apart', () => {
  const failures = Array.from({ length: 500 }, (_, index) => `not ok ${index} - case ${index}\n  ${'é'.repeat(900)}\n`);
  const { text, fingerprint } = digestOf(printed(failures.join('')));
  expect(Buffer.byteLength(text)).toBeLessThan(3000);
  expect(text).toMatch(/case 20\n[\s\S]*more lines left out\]$/);
  expect(digestOf(printed(failures.slice(0, -1).join(''))).fingerprint).not.toBe(fingerprint);
});

test('other runners say in their own words that they ran nothing', () => {
  const none = ['No tests found, exiting with code 0', '=== no tests ran in 0.01s ===', '?   \tpkg\t[no test files]'];
  const some = ['?   \ta\t[no test files]\nok  \tb\t0.1s', 'No tests found\nTests:       2 passed, 2 total', ''];
  expect([...none, ...some].filter((output) => ranNoTests(printed(output, 0)))).toEqual(none);
});

test("Jest's JSON is found among noise, and a missing report is explained", () => {
  const assertionResults = [{ ancestorTitles: ['a'], title: 'b }"', status: 'pending' }];
  const json = JSON.stringify({ numTotalTests: 1, testResults: [{ name: 'a.js', assertionResults }] }, null, 2);
  expect(readInventory(printed(`> jest {"numbers": 1}\n${json}\nDone }`), { format: 'jest-json' })).toEqual({
    tests: [{ name: 'a > b }"', file: 'a.js', status: 'skipped' }],
  });
  for (const format of ['jest-json', 'tap', 'junit']) {
    expect(readInventory(printed(json.slice(0, 60)), { format }).problem).toContain(`no ${format} report`);
  }
  expect(readInventory(printed(json), { format: 'junit', file: 'r.xml' }).problem).toContain('left no r.xml');
});

describe('compareTests', () => {
  const cases = (...specs) =>
    specs.map((spec) => spec.split('|')).map(([name, status, file]) => ({ name, status: status || 'passed', file }));

  test('counts each test once, where one side tells no files', () => {
    const before = cases('twice||a.js', 'twice||a.js', 'rests||a.js', 'breaks||a.js', 'old|failed|a.js');
    const after = cases('twice', 'rests|skipped', 'breaks|failed', 'old|failed', 'fresh');
    expect(compareTests(before, after, (path) => `test/${path}`)).toMatchObject({
      before: 5,
      after: 5,
      lost: [{ name: 'twice', file: 'test/a.js' }],
      newlySkipped: [{ name: 'rests' }],
      newlyFailing: [{ name: 'breaks' }],
      gained: [{ name: 'fresh' }],
    });
  });

  test('follows renames to tell which of two namesakes is lost', () => {
    const { lost } = compareTests(cases('x||a.js', 'x||b.js'), cases('x||test/b.js'), (path) => `test/${path}`);
    expect(lost).toEqual(cases('x||test/a.js'));
  });

  test('takes a skipped suite to stand for its tests', () => {
    expect(compareTests(cases('s > a|skipped', 's > b'), cases('s|skipped'), String)).toMatchObject({
      after: 2,
      lost: [],
      gained: [],
      newlySkipped: [{ name: 's > b' }],
    });
  });
});
