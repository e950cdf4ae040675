import { expect, test } from 'vitest';
import { countRun, failsByAssertion } from '../../../src/kinds/migration/fixes/assertions.ts';

test.each([
  ["name: 'AssertionError'\ncode: 'ERR_ASSERTION'", true],
  ['>       assert rows == []\nE       assert [1] == []', true],
  ["E       Failed: DID NOT RAISE <class 'ValueError'>", true],
  ['expect(received).toBe(expected)', true],
  ['    shop_test.go:12: got 200, want 403', true],
  ['org.opentest4j.AssertionFailedError: expected: <403>', true],
  ["Error [ERR_MODULE_NOT_FOUND]: Cannot find module './guard.js'", false],
  [">       assert app.guard(1)\nE       AttributeError: module 'app' has no attribute 'guard'", false],
  ['TypeError: guard is not a function\n> expect(guard(1)).toBe(true)', false],
  ['./shop_test.go:9:2: undefined: Guard\nFAIL shop [build failed]', false],
  ['Error: connect ECONNREFUSED', false],
])('%j is an assertion: %s', (failure, expected) => {
  expect(failsByAssertion(failure)).toBe(expected);
});

test.each([
  ['1 failed, 2 passed, 1 xfailed in 0.10s', 3],
  ['===== 2 passed in 0.10s =====', 2],
  ['Test Suites: 1 passed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total', 3],
  [' Test Files  1 passed (1)\n      Tests  2 passed | 1 skipped (3)', 2],
  ['# tests 3\n# pass 1\n# fail 1\n# skipped 1', 2],
  ['Ran 3 tests in 0.001s\n\nOK (skipped=1)', 2],
  ['', 0],
])('%j counts %i tests that ran', (output, count) => {
  expect(countRun(output)).toBe(count);
});
