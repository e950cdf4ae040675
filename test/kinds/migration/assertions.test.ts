import { expect, test } from 'vitest';
import { failsByAssertion } from '../../../src/kinds/migration/fixes/assertions.ts';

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
